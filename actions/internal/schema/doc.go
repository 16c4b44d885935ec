// Package schema compiles the JSON Schemas of tools, and parses and checks agents' arguments against
// them. Package actions is its only user, and nothing else there touches the validator.
//
// A schema has one of three authors:
//
//   - A connector or Assent itself. [Compile] takes the schema as it is (schema.go).
//   - The operator, as an action's input. [FromConfig] refuses typos and closes it (config.go).
//   - An upstream MCP server. [Import] rewrites it as draft 2020-12 (import.go, refs.go), closes it,
//     and shows agents a plain object that every host accepts (flatten.go).
//
// To close a schema is to make it refuse keys that it does not declare (close.go), so that an argument
// that an agent invents, such as dry_run, is refused instead of ignored.
//
// Arguments are parsed strictly and within limits (arguments.go), validated (validate.go, pattern.go),
// and then given defaults and one spelling (intent.go, numbers.go).
//
// For a person who edits them, describe.go says what each argument is, and advice.go what to enter after an
// error. Both read patterns with patternform.go.
package schema
