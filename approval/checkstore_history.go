package approval

import (
	"errors"
	"fmt"
	"slices"
)

// requestHistory is what the log says of one request, as far as that has not been erased.
type requestHistory struct {
	// erasure is the index of the last entry that erased the request, or 0.
	erasure int64
	state   State
	// voters are the people who approved the latest plan.
	voters []string
	// standing is set while the agent's stored confirm has not ended.
	standing bool
	// comments are the entries of the questions and comments.
	comments []int64
	// batches are the ids of those that took it in.
	batches []string
	// steps has each step's last outcome, by its number.
	steps map[int]State
}

func (h *requestHistory) add(e Event) {
	if e.Erased {
		return
	}
	h.state = e.State // which an erasure records too
	if e.Step > 0 && e.Outcome != "" {
		h.steps[e.Step] = e.Outcome
	}
	switch e.Type {
	case EventErased:
		h.erasure = e.Index
	case EventPrepared, EventBatched:
		if e.Batch != "" {
			h.batches = append(h.batches, e.Batch)
		}
	case EventConfirmed:
		h.standing = true
	case EventConfirmEnded, EventRestored:
		h.standing = false
	case EventAsked, EventCommented:
		h.comments = append(h.comments, e.Index)
	case EventEdited:
		h.voters = nil
	case EventApproved:
		h.voters = append(h.voters, e.Actor.Name())
	case EventVoteLapsed:
		h.voters = slices.DeleteFunc(h.voters, func(voter string) bool { return voter == e.Person })
	}
}

// compare returns the first difference between the stored request and its history.
func (h *requestHistory) compare(r *Request) error {
	if r.State != h.state {
		return fmt.Errorf("its state is %.20q, and the log says %q", r.State, h.state)
	}
	if r.Erasure != h.erasure {
		return errors.New("its erasure is not as the log has it")
	}
	if r.Erasure != 0 {
		return nil
	}
	if h.standing != (r.Standing != nil) {
		return errors.New("its standing confirm is not as the log has it")
	}
	if !slices.EqualFunc(r.Comments, h.comments, func(c Comment, entry int64) bool { return c.Entry == entry }) {
		return errors.New("its comments are not those that the log has")
	}
	if !slices.EqualFunc(r.Batches, h.batches, func(m Membership, id string) bool { return m.Batch == id }) {
		return errors.New("its batches are not those that the log has")
	}
	for _, vote := range r.Votes {
		if !slices.Contains(h.voters, vote.Person) || vote.Digest != r.Digest {
			return errors.New("it has a vote that the log lacks")
		}
	}
	for _, voter := range h.voters {
		if !r.ApprovedBy(voter) {
			return errors.New("it lacks a vote that the log has")
		}
	}
	for i, step := range r.Steps {
		logged := h.steps[i+1]
		// A restore puts later steps in doubt, and settling takes them out of it, with no entry for each.
		unproven := []State{"", Pending, Unknown}
		if step.Inherited || slices.Contains(unproven, step.State) && slices.Contains(unproven, logged) {
			continue
		}
		if step.State != logged {
			return fmt.Errorf("its step %d is %.20q, and the log says %q", i+1, step.State, logged)
		}
	}
	return nil
}
