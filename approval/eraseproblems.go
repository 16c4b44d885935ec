package approval

import (
	"context"
	"slices"
	"time"
)

// A connector's last error can quote a request, as a mail server quotes the address that it refuses. Each process
// holds those errors in memory for the admin page, so each has to forget them after an erasure by any replica.

// erasuresByPeople indexes the last entry of each transaction in which a person erased something.
const erasuresByPeople Term = "log/erasures"

// problemForgetter is an optional interface of Actions.
type problemForgetter interface {
	// ForgetProblem replaces the text of a connector's Problem, unless there has been a later call.
	ForgetProblem(h ConnectorHealth, replacement string)
}

const forgottenProblem = "The cause is not kept, because it could quote something that has been erased since."

// connectorProblems returns the connectors that hold the text of an error, and can forget it.
func (s *Service) connectorProblems() []ConnectorHealth {
	if _, ok := s.actions.(problemForgetter); !ok {
		return nil
	}
	return slices.DeleteFunc(s.actions.Health(), func(h ConnectorHealth) bool { return h.Problem == "" || h.Problem == forgottenProblem })
}

// forgetProblems forgets the connectors' errors that pass a test.
func (s *Service) forgetProblems(test func(ConnectorHealth) bool) {
	for _, h := range s.connectorProblems() {
		if test(h) {
			s.actions.(problemForgetter).ForgetProblem(h, forgottenProblem)
		}
	}
}

// forgetErasedProblems forgets the errors that could quote erased content. If the store cannot say,
// the next call decides.
func (s *Service) forgetErasedProblems(ctx context.Context) {
	s.forgetProblems(func(h ConnectorHealth) (erased bool) {
		err := s.ledger.Store.View(context.WithoutCancel(ctx), func(rd Reader) (err error) {
			erased, err = erasedSince(rd, h.StepKey, h.Called)
			return err
		})
		return erased && err == nil
	})
}

// erasedSince reports whether the request of a step has been erased. A call that was no step's, such as a lookup,
// can concern any request, so then it reports whether a person has erased anything since the call.
func erasedSince(rd Reader, stepKey string, called time.Time) (bool, error) {
	if id := requestID.FindString(stepKey); id != "" {
		r, err := findByID(rd, id)
		return err == nil && r.Erasure != 0, err
	}
	index, found, err := first(rd.Positions(erasuresByPeople, Newest))
	if !found {
		return false, err
	}
	e, err := readEntry(rd, index)
	return !e.Time.Before(called), err
}
