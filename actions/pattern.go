package actions

import (
	"regexp"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/assent/assent/approval"
)

const maxMatchTime = time.Second

// compilePattern prefers Go's engine, which takes linear time. Lookahead and the like need one that backtracks.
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

type backtracker struct{ *regexp2.Regexp }

// slowPattern ends a validation. The validator takes only yes or no, and under "not" either could let a value through.
type slowPattern string

func (b backtracker) MatchString(s string) bool {
	matches, err := b.Regexp.MatchString(s)
	if err != nil {
		panic(slowPattern(b.String()))
	}
	return matches
}

func catchSlowPattern(err *error) {
	switch p := recover().(type) {
	case nil:
	case slowPattern:
		*err = approval.Errorf(approval.CodeLimitExceeded, "Checking a value against the pattern %s went past the limit of %v.", Clip(string(p), 100), maxMatchTime)
	default:
		panic(p)
	}
}
