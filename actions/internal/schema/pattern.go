package schema

import (
	"regexp"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/assent/assent/actions/internal/clip"
	"github.com/assent/assent/approval"
)

// maxMatchTime bounds one match by the backtracking engine.
const maxMatchTime = time.Second

// compilePattern compiles a schema's pattern. It prefers Go's engine, which takes linear time, and falls back
// on a backtracking one for lookahead and the like.
func compilePattern(source string) (jsonschema.Regexp, error) {
	if re, err := regexp.Compile(source); err == nil {
		return re, nil
	}
	var err error
	// JavaScript with and without its u flag, then Python's (?P<name>…).
	for _, dialect := range []regexp2.RegexOptions{regexp2.ECMAScript | regexp2.Unicode, regexp2.ECMAScript, regexp2.RE2} {
		var re *regexp2.Regexp
		if re, err = regexp2.Compile(source, dialect); err == nil {
			re.MatchTimeout = maxMatchTime
			return backtracker{re}, nil
		}
	}
	return nil, err
}

// backtracker adapts the backtracking engine to the validator.
type backtracker struct{ *regexp2.Regexp }

// slowPattern is the panic that ends a validation when a match times out. The validator takes only yes or no,
// and under "not" either answer could let a value through.
type slowPattern string

func (b backtracker) MatchString(s string) bool {
	matches, err := b.Regexp.MatchString(s)
	if err != nil {
		panic(slowPattern(b.String()))
	}
	return matches
}

// catchSlowPattern, when deferred, turns a slowPattern panic into a refusal.
func catchSlowPattern(err *error) {
	switch p := recover().(type) {
	case nil:
	case slowPattern:
		*err = approval.Errorf(approval.CodeLimitExceeded, "Checking a value against the pattern %s went past the limit of %v.", clip.Text(string(p), 100), maxMatchTime)
	default:
		panic(p)
	}
}
