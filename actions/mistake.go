package actions

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/actions/internal/keypath"
)

// Mistake is a wrong or missing value in the config.
type Mistake struct {
	// Key is the path to the faulty value, such as {"smtp", "port"}.
	Key []string
	// Problem says what is wrong and how to fix it. It quotes no secret.
	Problem string

	cause error
}

// Mistakef returns a Mistake at a dotted key, such as "smtp.port".
func Mistakef(key, format string, args ...any) *Mistake {
	return &Mistake{Key: strings.Split(key, "."), Problem: fmt.Sprintf(format, args...)}
}

func (m *Mistake) Error() string { return strings.Join(m.Key, ".") + ": " + m.Problem }

func (m *Mistake) Unwrap() error { return m.cause }

// Mistakes is an error that holds several Mistake values.
type Mistakes []*Mistake

func (ms Mistakes) Error() string { return errors.Join(ms.Unwrap()...).Error() }

func (ms Mistakes) Unwrap() (errs []error) {
	for _, m := range ms {
		errs = append(errs, m)
	}
	return errs
}

// under returns err as a Mistake whose path starts with key. It returns nil for nil.
func under(err error, key ...string) error {
	if err == nil {
		return nil
	}
	if m, ok := errors.AsType[*Mistake](err); ok {
		return &Mistake{Key: slices.Concat(key, m.Key), Problem: m.Problem, cause: m.cause}
	}
	if inner, ok := errors.AsType[*keypath.Error](err); ok {
		key, err = slices.Concat(key, inner.Key), inner.Err
	}
	return &Mistake{Key: key, Problem: err.Error(), cause: err}
}

// add appends err, unless it is nil, as a Mistake whose path starts with key.
func (ms *Mistakes) add(err error, key ...string) {
	if m, ok := errors.AsType[*Mistake](under(err, key...)); ok {
		*ms = append(*ms, m)
	}
}
