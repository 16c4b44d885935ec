package expr

import (
	"errors"
	"fmt"
	"strings"

	"cel.dev/cel-go/common/types"
	"github.com/cockroachdb/apd/v3"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Amount returns a number that is not negative as plain digits, such as 12.50. The value may also be the number's text.
func Amount(value any) (string, error) {
	text, ok := Scalar(value)
	if !ok {
		return "", errors.New("it is not a number")
	}
	parsed := parseDecimal(text)
	if err, failed := parsed.(*types.Err); failed {
		return "", err
	}
	d := parsed.(decimal)
	if d.value.Negative {
		return "", fmt.Errorf("%s is negative", text)
	}
	return d.String(), nil
}

// EvalAmount returns the expression's value as an Amount.
func (e *Expr) EvalAmount(vars Vars) (string, error) {
	value, err := e.Eval(vars)
	if err != nil {
		return "", err
	}
	amount, err := Amount(value)
	if err != nil {
		return "", &Failure{e.Source, err}
	}
	return amount, nil
}

// EvalKey returns the expression's value as text, and a key that all its spellings share. Letter case, spaces
// around it and a number's extra zeros make no difference.
func (e *Expr) EvalKey(vars Vars) (text, key string, _ error) {
	value, err := e.Eval(vars)
	if err != nil {
		return "", "", err
	}
	text, ok := Scalar(value)
	if !ok {
		return "", "", &Failure{e.Source, errors.New("it is not one text or number")}
	}
	key = strings.TrimSpace(cases.Fold().String(norm.NFKC.String(text)))
	if d, isNumber := parseDecimal(key).(decimal); isNumber {
		reduced, _ := new(apd.Decimal).Reduce(d.value)
		key = reduced.Text('f')
	}
	return text, key, nil
}
