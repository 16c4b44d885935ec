package bolt

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"runtime/debug"
	"strings"
)

// ErrDamaged means that the file does not hold what was written to it.
var ErrDamaged = errors.New("it is damaged")

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, args...))
}

// panicError is a recovered panic, which is bbolt's usual answer to a damaged page.
type panicError struct {
	value any
	site  string
}

func (e *panicError) Error() string {
	return fmt.Sprintf("it is damaged, or Assent has a bug: %.200s (in %s)", fmt.Sprint(e.value), e.site)
}

func (e *panicError) Unwrap() error { return ErrDamaged }

func isPanic(err error) bool {
	_, ok := errors.AsType[*panicError](err)
	return ok
}

// catchPanic runs fn, and returns a panic or a fault in the mapped file as a panicError.
func catchPanic(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if value := recover(); value != nil {
			err = &panicError{value, panicSite()}
		}
	}()
	return fn()
}

// panicSite names the function and line that panicked. Call it from the deferred function that recovers.
func panicSite() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s, line %d", path.Base(frame.Function), frame.Line)
		}
	}
}

// guard runs fn, which uses the open file, and recovers from its panics. If fn meets damage, the error
// names the file and says what to do.
func (s *Store) guard(fn func() error) error {
	err := catchPanic(fn)
	if isPanic(err) {
		// A bug fails only its own call. Damaged pages fail every later one too, since a write would spread the damage.
		if pagesErr := s.recheckPages(); errors.Is(pagesErr, ErrDamaged) {
			err = s.setFatal(pagesErr)
		}
	}
	switch {
	case isPanic(err):
		return fmt.Errorf("cannot use %s: %w; to tell which, run assent backup, which checks the whole store", s.path, err)
	case errors.Is(err, ErrBehind):
		return fmt.Errorf("cannot use %s: %w; stop the server, and run: assent restore %[1]s", s.path, err)
	case errors.Is(err, ErrDamaged):
		return fmt.Errorf("cannot use %s: %w; stop the server, and put back a backup with: assent restore FILE", s.path, err)
	}
	return err
}

func (s *Store) recheckPages() error {
	tx, err := s.begin(false)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it is open
	return checkPages(tx)
}

// setFatal makes every later call fail with err, and returns err.
func (s *Store) setFatal(err error) error {
	s.fatal.CompareAndSwap(nil, &err)
	return err
}

// fatalError returns the error that setFatal recorded, or nil.
func (s *Store) fatalError() error {
	if err := s.fatal.Load(); err != nil {
		return *err
	}
	return nil
}
