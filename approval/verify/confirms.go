package verify

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/assent/assent/approval"
)

// An entry's type and actor outlast an erasure, so standing confirms are checked for erased requests too.
// A delay is in the plan, and is not.

// hasKind reports whether an actor has the form KIND:NAME.
func hasKind(actor, kind string) bool { return strings.HasPrefix(actor, kind+":") }

// isAgent reports whether the actor is the agent that prepared the request.
func (req *requestState) isAgent(actor string) bool {
	return hasKind(actor, "agent") && keyOf(actor) == req.preparedBy
}

// addConfirm checks a standing confirm, and gives it to the request.
func (req *requestState) addConfirm(e event) error {
	switch {
	case !req.isAgent(e.Actor):
		return errors.New("the confirm is not by the request's agent")
	case !req.erased && (req.plan.WhenApproved == approval.NeverStands || req.plan.Subject != ""):
		return errors.New("the plan allows no standing confirm")
	}
	req.stands = true
	return nil
}

// followConfirm checks an entry in which the server ends or postpones a standing confirm.
func (req *requestState) followConfirm(e event) error {
	ends := approval.EventType(e.Type) == approval.EventConfirmEnded
	switch {
	case approval.Actor(e.Actor) != approval.Server:
		return fmt.Errorf("%s is not by the server", e.Type)
	case !req.stands:
		return fmt.Errorf("%s cannot come with no standing confirm", e.Type)
	case !ends && !req.voted:
		return fmt.Errorf("%s cannot come with no approval", e.Type)
	}
	req.stands = !ends
	return nil
}

// startDelay starts the plan's delay over at an approval. It lasts at least until the time that people were
// given for an undo.
func (votes *planVotes) startDelay(e event) {
	votes.due = e.RunsAt
	delay := votes.plan.Requirement.Delay
	if end := e.Time.Add(delay); delay > 0 && end.After(votes.due) {
		votes.due = end
	}
}

// checkClaim checks that a request's first step started on a confirm, and after its delay. The server starts
// the later steps by itself.
func (req *requestState) checkClaim(e event) error {
	byServer := approval.Actor(e.Actor) == approval.Server
	switch {
	case byServer && !req.stands:
		return errors.New("the server started it with no standing confirm")
	case !byServer && !req.isAgent(e.Actor):
		return errors.New("it was started by neither the request's agent nor the server")
	case !req.erased && e.Time.Before(req.due):
		return fmt.Errorf("a step started before its delay ended, at %s", req.due.UTC().Format(time.RFC3339Nano))
	}
	return nil
}
