package actions

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/assent/assent/actions/expr"
)

// Assent keeps a value from changing the structure of a URL, of JSON or of a list of arguments. It cannot do that
// inside text that the other side parses, so it warns of the places that look like such text.

// valueMark stands for each expression in the text that the patterns below test.
const valueMark = "\x00"

var (
	// codeName matches the name of an argument that holds code.
	codeName = regexp.MustCompile(`(^|_)(sql|statement|stmt|command|cmd|cmdline|command_line|script|shell|graphql|gql|cypher|jql|soql|eval|expression)s?$`)
	// queryName matches the name of an argument that may hold code, or only words to search for.
	queryName = regexp.MustCompile(`(^|_)(query|queries|q|filter|where|code|stdin|args)$`)
	// looksLikeCode matches SQL, a value that is compared with something, a call, and GraphQL.
	looksLikeCode = regexp.MustCompile(`(?is)^\s*(select\s.*\bfrom\s|insert\s+into\s|update\s.*\sset\s|delete\s+from\s)` +
		`|(\s[=<>~]+\s*|[=<>~]\s+|\s(eq|ne|like)\s+)['"]?%?\x00|[=~]'%?\x00|\w\(\s*['"]?\x00|\{.*\x00`)
	// scriptOption matches the option after which a shell or an interpreter takes a script.
	scriptOption = regexp.MustCompile(`^(?i:-[elux]*c|-e|/c|--?command|--eval|--execute)$`)
	// joinsText matches an expression that itself joins quoted text and values.
	joinsText = regexp.MustCompile(`['"]\s*\+|\+\s*['"]|['"]\.format\(`)
)

// warnOfSplices warns of each place in a call's arguments where a value stands among text that may be parsed.
func (co compiler) warnOfSplices(c call) {
	for _, name := range slices.Sorted(maps.Keys(c.with)) {
		if field := c.op.fields[name]; field.Escape == nil {
			co.findSplices(c.with[name], name, field.Script, func(key string) {
				co.scope.Warn(fmt.Sprintf("a value is put among the text of %q for %s. If the other side parses that text, the value can change what it does."+
					" Pass the value apart, as a parameter, or limit it to a number, an enum or a pattern of letters and digits.", key, c.uses))
			})
		}
	}
}

// findSplices calls found with the key of each such place in a value. isScript is set if the value is known
// to be for an interpreter.
func (co compiler) findSplices(value any, key string, isScript bool, found func(key string)) {
	switch v := value.(type) {
	case map[string]any:
		for _, inner := range slices.Sorted(maps.Keys(v)) {
			co.findSplices(v[inner], inner, isScript, found)
		}
	case []any:
		previous := ""
		for _, item := range v {
			co.findSplices(item, key, isScript || scriptOption.MatchString(previous), found)
			previous, _ = item.(string)
		}
	case expr.Template:
		text, name := co.splicedText(v), snakeCase(key)
		switch {
		case text == "":
		case codeName.MatchString(name),
			queryName.MatchString(name) && looksLikeCode.MatchString(text),
			isScript && strings.ContainsAny(text, " \n(;|"): // unlike name=VALUE, which is one word
			found(key)
		}
	}
}

// splicedText returns a template's text with a valueMark for each expression. It returns "" if the template is
// a value alone, or if none of its values could be syntax.
func (co compiler) splicedText(t expr.Template) string {
	if len(t) == 1 && t[0].Expr != nil && joinsText.MatchString(t[0].Expr.Source) {
		return strings.Trim(t[0].Expr.Source, `"'`) + valueMark
	}
	var text strings.Builder
	anyText := false
	for _, part := range t {
		text.WriteString(part.Text)
		if part.Text == "" {
			text.WriteString(valueMark)
			name, isArgument := strings.CutPrefix(part.String(), "args.")
			anyText = anyText || !isArgument || !co.input.IsPlain(strings.TrimPrefix(name, "?"))
		}
	}
	if !anyText || strings.TrimSpace(text.String()) == valueMark {
		return ""
	}
	return text.String()
}
