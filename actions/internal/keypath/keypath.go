// Package keypath attaches a place in a JSON value to an error. Packages schema and jsonvalue return
// such errors, and package actions, which they cannot import, turns each into an actions.Mistake.
package keypath

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Error is an error at a place in a JSON value.
type Error struct {
	// Key is the path to that place. Its list indexes count from 1, as in the config.
	Key []string
	Err error
}

// Errorf returns an Error at one key.
func Errorf(key, format string, args ...any) error {
	return Under(fmt.Errorf(format, args...), key)
}

// Under returns err, which must not be nil, as an Error whose path starts with key.
func Under(err error, key ...string) error {
	if inner, ok := errors.AsType[*Error](err); ok {
		return &Error{Key: slices.Concat(key, inner.Key), Err: inner.Err}
	}
	return &Error{Key: key, Err: err}
}

func (e *Error) Error() string { return strings.Join(e.Key, ".") + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }
