package actions

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Mistake is a fault in the settings.
type Mistake struct {
	// Key is the path to the faulty value, such as {"smtp", "port"}.
	Key []string
	// Problem says what is wrong and how to mend it. It quotes no secret.
	Problem string

	cause error
}

// Mistakef returns a Mistake at a dotted key, such as "smtp.port".
func Mistakef(key, format string, args ...any) *Mistake {
	return &Mistake{Key: strings.Split(key, "."), Problem: fmt.Sprintf(format, args...)}
}

func (m *Mistake) Error() string { return strings.Join(m.Key, ".") + ": " + m.Problem }

func (m *Mistake) Unwrap() error { return m.cause }

// Mistakes is an error that lists several.
type Mistakes []*Mistake

func (ms Mistakes) Error() string { return errors.Join(ms.Unwrap()...).Error() }

func (ms Mistakes) Unwrap() (errs []error) {
	for _, m := range ms {
		errs = append(errs, m)
	}
	return errs
}

// under places an error below a key. It returns nil for nil.
func under(err error, key ...string) error {
	if m, ok := errors.AsType[*Mistake](err); ok {
		return &Mistake{Key: slices.Concat(key, m.Key), Problem: m.Problem, cause: m.cause}
	} else if err != nil {
		return &Mistake{Key: key, Problem: err.Error(), cause: err}
	}
	return nil
}

// note adds err, if there is one, below a key.
func (ms *Mistakes) note(err error, key ...string) {
	if m, ok := errors.AsType[*Mistake](under(err, key...)); ok {
		*ms = append(*ms, m)
	}
}
