package verify

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
)

// Counts are what a log tells of.
type Counts struct {
	Entries, Requests, Steps, Signatures int
	// Erased counts the requests and the lone entries whose content is gone.
	Erased int
	// Summary and State are the last that were told, of whichever request.
	Summary string
	State   approval.State
}

// Passkeys reads what the log says of passkeys.
type Passkeys struct {
	// Verify checks an approval's evidence, and names the key that signed it.
	Verify func(evidence json.RawMessage, request, digest string) (key string, err error)
	// Name names the key that an entry enrols or removes.
	Name func(record json.RawMessage) (key string, err error)
}

// story checks that the entries, in order, tell of nothing that Assent promises never to do.
type story struct {
	Counts
	passkeys Passkeys
	// excerpt is set if the other requests are not there to look at.
	excerpt bool
	// requests is keyed by a hash, which keeps a million of them small.
	requests map[[16]byte]course
	// enrolled has each person and key that belong together at this point.
	enrolled map[[2]string]bool
	// bare are the entries with no request and no content, until an erasure names them.
	bare map[int64]bool
	// held has the agents for which the stop switch is on, and "" if it is on for all.
	held map[string]bool
}

func newStory(passkeys Passkeys, excerpt bool) *story {
	return &story{passkeys: passkeys, excerpt: excerpt, requests: map[[16]byte]course{}, enrolled: map[[2]string]bool{}, bare: map[int64]bool{}, held: map[string]bool{}}
}

func keyOf(request string) [16]byte {
	sum := sha256.Sum256([]byte(request))
	return [16]byte(sum[:])
}

// told is an entry with its content, if it has any.
type told struct {
	audit.Entry
	approval.Detail
	erased bool
}

func (s *story) add(entry audit.Entry, content json.RawMessage) error {
	e := told{Entry: entry, erased: content == nil}
	if !e.erased && json.Unmarshal(content, &e.Detail) != nil {
		return errors.New("its content cannot be read")
	}
	s.Entries++
	if e.erased && approval.EventType(e.Type) == approval.EventErased {
		return errors.New("its content is missing, and the record of an erasure is never erased")
	} else if e.Request == "" {
		return s.addLone(e)
	}
	key := keyOf(e.Request)
	c, known := s.requests[key]
	if first := approval.EventType(e.Type) == approval.EventPrepared; first && known {
		return errors.New("its request was prepared before")
	} else if !first && !known {
		return errors.New("its request was never prepared")
	}
	err := s.advance(&c, e)
	if s.requests[key], s.State = c, cmp.Or(e.State, s.State); c.ballot != nil {
		s.Summary = c.plan.Summary
	} else if c.erased {
		s.Summary = "(erased)"
	}
	return err
}

func (s *story) addLone(e told) error {
	if e.erased {
		s.bare[e.Index] = true
		s.Erased++
		return nil
	}
	switch typ := approval.EventType(e.Type); typ {
	case approval.EventErased:
		for _, index := range e.Entries {
			delete(s.bare, index)
		}
	case approval.EventStopSet, approval.EventStopLifted:
		s.held[e.Agent] = typ == approval.EventStopSet
	case approval.EventPasskeyAdded, approval.EventPasskeyRemoved:
		key, err := s.passkeys.Name(e.Assertion)
		s.enrolled[[2]string{e.Person, key}] = typ == approval.EventPasskeyAdded
		return err
	}
	return nil
}

// end makes sure that no content is missing without a logged erasure.
func (s *story) end() (Counts, error) {
	first := slices.Min(append(slices.Collect(maps.Keys(s.bare)), math.MaxInt64))
	for _, c := range s.requests {
		if c.bareFrom > 0 {
			first = min(first, c.bareFrom-1)
		}
	}
	if first < math.MaxInt64 {
		return s.Counts, fmt.Errorf("entry %d: its content is missing, and no erasure of it is logged", first)
	}
	s.Requests = len(s.requests)
	return s.Counts, nil
}
