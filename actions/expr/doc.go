// Package expr evaluates the CEL expressions in an action, and the ${{ }} templates that hold them.
// Package actions compiles them when it builds the catalog, and evaluates them for each request.
//
// A [Scope] declares the variables, and compiles an [Expr], a [Condition] or a [Template]. Values are
// decoded JSON with numbers as json.Number, so that no digit is lost. [Decode] makes such values, for
// connectors too. A value is never itself evaluated, so an agent's text cannot become an expression.
//
// Assent adds exact decimals to CEL (decimal.go, operators.go), refuses to order amounts as text
// (textorder.go), and bounds the size of results (size.go).
package expr
