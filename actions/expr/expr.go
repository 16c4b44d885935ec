package expr

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/ext"
)

// costLimit bounds one evaluation, at roughly that many operations.
const costLimit = 100_000

var baseEnv = sync.OnceValues(func() (*cel.Env, error) {
	env, err := cel.NewEnv(cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings(), ext.Math(), cel.CustomTypeAdapter(adapter{}))
	if err != nil {
		return nil, err
	}
	return boundGrowth(env)
})

// Vars are the values of a Scope's variables.
type Vars map[string]any

// Scope declares the variables that expressions may use, and compiles expressions.
type Scope struct {
	// Warn, if set, is called with a sentence about each expression that compiles but may be unintended.
	Warn func(warning string)

	env    *cel.Env
	fields map[string][]string
}

// NewScope declares variables, each with the names of its fields, or nil if any may occur.
func NewScope(fields map[string][]string) (*Scope, error) {
	var variables []cel.EnvOption
	for name := range fields {
		variables = append(variables, cel.Variable(name, cel.DynType))
	}
	env, err := baseEnv()
	if err == nil {
		env, err = env.Extend(variables...)
	}
	return &Scope{env: env, fields: fields}, err
}

// Expr is a compiled expression.
type Expr struct {
	Source string
	// Mentions has each variable and field that the expression names, as "lookups.order".
	Mentions []string

	program cel.Program
	// variables are the scope's variables that the expression names.
	variables []string
	boolean   bool // it may be true or false
	// path is set if the expression only selects a value, which is then copied, digits and all.
	path []string
}

// Compile compiles an expression, and checks as much as its text allows.
func (s *Scope) Compile(source string) (*Expr, error) {
	env, err := s.envFor(source)
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		problem, _, _ := strings.Cut(issues.Errors()[0].Message, " (in container")
		if strings.HasPrefix(problem, "undeclared reference") {
			problem += "; the variables here are " + strings.Join(slices.Sorted(maps.Keys(s.fields)), ", ")
		}
		return nil, fmt.Errorf("in %s: %s", source, problem)
	}
	root := ast.NavigateAST(checked.NativeRep())
	e := &Expr{Source: source, path: selectionPath(root), boolean: checked.OutputType().IsAssignableType(cel.BoolType)}
	for _, node := range ast.MatchDescendants(root, ast.AllMatcher()) {
		if node.Kind() == ast.IdentKind && !shadowed(node, node.AsIdent()) {
			e.variables = append(e.variables, node.AsIdent())
		}
		operand, field, ok := splitSelection(node)
		if !ok || operand.Kind() != ast.IdentKind || shadowed(node, operand.AsIdent()) {
			continue
		}
		name := operand.AsIdent()
		if known := s.fields[name]; known != nil && !slices.Contains(known, field) {
			return nil, fmt.Errorf("in %s: %s has no %q; it has: %s", source, name, field, cmp.Or(strings.Join(known, ", "), "no fields"))
		}
		e.Mentions = append(e.Mentions, name+"."+field)
	}
	if err := checkDecimalLiterals(root); err != nil {
		return nil, fmt.Errorf("in %s: %w", source, err)
	}
	if s.Warn != nil {
		for _, warning := range orderWarnings(source, root) {
			s.Warn(warning)
		}
	}
	withDecimals := len(decimalCalls(root)) > 0
	e.program, err = env.Program(checked, cel.CostLimit(costLimit), cel.EvalOptions(cel.OptOptimize), replaceOperators(env, withDecimals))
	return e, err
}

// envFor returns the CEL environment for an expression. It declares decimals only where they may be used,
// since they make the checking of arithmetic less strict.
func (s *Scope) envFor(source string) (*cel.Env, error) {
	if !strings.Contains(source, decimalFunction) {
		return s.env, nil
	}
	return s.env.Extend(decimalDeclarations()...)
}

// Reads reports whether the expression names a variable.
func (e *Expr) Reads(variable string) bool { return slices.Contains(e.variables, variable) }

// shadowed reports whether name is the variable of a loop around node, as in args.team.map(user, user.email).
func shadowed(node ast.NavigableExpr, name string) bool {
	parent, ok := node.Parent()
	return ok && (parent.Kind() == ast.ComprehensionKind && parent.AsComprehension().IterVar() == name || shadowed(parent, name))
}

// splitSelection returns the operand and the field of a.b, a.?b, a["b"] or a[0].
func splitSelection(node ast.Expr) (operand ast.Expr, field string, ok bool) {
	switch node.Kind() {
	case ast.SelectKind:
		return node.AsSelect().Operand(), node.AsSelect().FieldName(), true
	case ast.CallKind:
		call := node.AsCall()
		if slices.Contains([]string{operators.Index, operators.OptIndex, operators.OptSelect}, call.FunctionName()) && call.Args()[1].Kind() == ast.LiteralKind {
			return call.Args()[0], fmt.Sprint(call.Args()[1].AsLiteral().Value()), true
		}
	}
	return nil, "", false
}

// selectionPath returns the path of an expression that does nothing but select, or nil.
func selectionPath(node ast.Expr) []string {
	if node.Kind() == ast.IdentKind {
		return []string{node.AsIdent()}
	}
	operand, field, ok := splitSelection(node)
	if !ok || node.Kind() == ast.SelectKind && node.AsSelect().IsTestOnly() {
		return nil
	}
	if path := selectionPath(operand); path != nil {
		return append(path, field)
	}
	return nil
}

// ErrAbsent is the value of an optional selection, such as args.?note, that finds nothing.
var ErrAbsent = errors.New("it has no value")

// Failure is an expression that could not be evaluated.
type Failure struct {
	source string
	cause  error
}

func (f *Failure) Error() string { return f.source + ": " + f.cause.Error() }
func (f *Failure) Unwrap() error { return f.cause }

// Eval returns the expression's value.
func (e *Expr) Eval(vars Vars) (any, error) {
	if value, ok := At(map[string]any(vars), e.path); ok && e.path != nil { // copied, with every digit
		return value, nil
	}
	out, _, err := e.program.Eval(map[string]any(vars))
	var value any
	if err == nil && size(out) > maxSize {
		err = errTooLarge
	} else if err == nil {
		value, err = fromCEL(out)
	}
	if err != nil {
		return nil, &Failure{e.Source, err}
	}
	return value, nil
}

// Condition is an expression that is true or false.
type Condition struct{ *Expr }

// Bare compiles an expression that is a whole value of the config, written with or without ${{ }} around it.
func (s *Scope) Bare(source string) (*Expr, error) {
	source = unwrap(source)
	if source == "" {
		return nil, errors.New("the expression is empty; write one, or leave the key out")
	}
	return s.Compile(source)
}

// unwrap removes the ${{ }} around an expression, if it has them.
func unwrap(source string) string {
	source = strings.TrimSpace(source)
	if inner, ok := strings.CutPrefix(source, opening); ok {
		return strings.TrimSpace(strings.TrimSuffix(inner, closing))
	}
	return source
}

// Condition compiles a condition, written with or without ${{ }} around it.
func (s *Scope) Condition(source string) (Condition, error) {
	source = unwrap(source)
	if source == "" {
		return Condition{}, errors.New("the condition is empty; write one, in quotes")
	}
	e, err := s.Compile(source)
	if err == nil && !e.boolean {
		err = fmt.Errorf("%s is not true or false; write a comparison", source)
	}
	return Condition{e}, err
}

// Holds evaluates the condition. Anything but true or false is an error.
func (c Condition) Holds(vars Vars) (bool, error) {
	value, err := c.Eval(vars)
	holds, ok := value.(bool)
	if err == nil && !ok {
		err = &Failure{c.Source, errors.New("it is not true or false")}
	}
	return holds, err
}
