package approval

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/approval/internal/match"
)

// itemScan looks for a pattern in all that is stored of one item. It walks the stored JSON, and so also reads
// the fields that it does not know.
type itemScan struct {
	pattern match.Pattern

	// content is the first match in what an erasure removes, and kept the first in what an erasure leaves.
	content, kept *Match
	// unread names the places that are not text, and longer has the longer addresses or ids with the pattern in them.
	// Both are complete only if content is nil.
	unread, longer []string
	// clipped is the first match at the end of a text that Assent may have cut short, such as a summary.
	clipped   *Match
	bytesRead int
}

func (s *itemScan) found() *Match { return cmp.Or(s.content, s.kept) }

func (s *itemScan) read(rd Reader, item LogItem) error {
	entries := item.entries()
	prefetch(rd, Hint{Entries: entries})
	for _, index := range entries {
		e, err := readEntry(rd, index)
		if err == nil {
			err = s.readEntry(rd, e, item)
		}
		if err != nil {
			return fmt.Errorf("searching log entry %d: %w", index, err)
		}
	}
	var err error
	if item.Request != nil {
		err = s.readRequest(item.Request)
	}
	if s.longer == nil { // or else A-12… can be what is left of A-120
		s.content = cmp.Or(s.content, s.clipped)
	}
	return err
}

// entries returns the indexes of the item's log entries, oldest first.
func (item LogItem) entries() []int64 {
	if item.Request != nil {
		return item.Request.allEntries()
	}
	return []int64{item.Event.Index}
}

func (s *itemScan) readEntry(rd Reader, e Event, item LogItem) error {
	if s.kept == nil && e.Actor != Server {
		s.kept = newMatch("who did it", s.pattern.InText(e.Actor.Name()))
	}
	found := &s.kept
	if e.Erasable() || e.isStop() && item.Event.Erasable() { // only the item's event has its content
		found = &s.content
	}
	if *found != nil {
		return nil
	}
	content, err := rd.Content(e.Index)
	if errors.Is(err, audit.ErrErased) {
		return nil
	}
	if err == nil {
		*found, err = s.inJSON(content.Data, e.Type)
	}
	return err
}

// readRequest looks in the request itself, which has what an erasure leaves, and what a follow-up has inherited.
func (s *itemScan) readRequest(r *Request) error {
	inRequest := func(r Request) (*Match, error) {
		r.Token = "" // which no match may show
		data, err := Encode(r)
		if err != nil {
			return nil, err
		}
		return s.inJSON(data, "")
	}
	anywhere, err := inRequest(*r)
	if anywhere == nil {
		return err
	}
	kept, err := inRequest(*r.erasedCopy())
	s.kept = cmp.Or(s.kept, kept)
	if kept == nil {
		s.content = cmp.Or(s.content, anywhere)
	}
	return err
}

// inJSON returns the first match in an entry's content or a request.
func (s *itemScan) inJSON(data []byte, typ EventType) (*Match, error) {
	s.bytesRead += len(data)
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	at := place{event: typ}
	for {
		token, err := dec.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		switch token.Kind() {
		case '{':
			at.keys = append(at.keys, "")
		case '}':
			at.keys = at.keys[:len(at.keys)-1]
		case '"', '0':
			parent, position := dec.StackIndex(dec.StackDepth())
			isKey := parent == '{' && position%2 == 1
			if found := s.inToken(&at, token, isKey); found != nil {
				return found, nil
			}
		}
	}
}

// inToken looks in a key, a string or a number. Assent's own keys, numbers, hashes and times are passed over,
// since any id can turn up in them.
func (s *itemScan) inToken(at *place, token jsontext.Token, isKey bool) *Match {
	text, last := token.String(), len(at.keys)-1
	if isKey {
		at.keys[last] = text
	}
	var result match.Result
	switch key := at.keys[last]; {
	case isUsersJSON(at.keys[:last]), !isKey && isUsersJSON(at.keys):
		result = s.pattern.InText(text)
	case isKey, token.Kind() == '0', slices.ContainsFunc(at.keys, isHashOrTimeKey):
		return nil
	case at.isFileData():
		data, _ := base64.StdEncoding.DecodeString(text) // Encode wrote it
		result = s.pattern.InFile(data)
	default:
		if key == "name" {
			at.name = text
		}
		result = s.pattern.InText(text)
		if strings.HasPrefix(result.After, "...") && strings.Contains(text, "…") {
			s.clipped = cmp.Or(s.clipped, newMatch(at.String(), result))
			return nil
		}
	}
	for _, word := range result.Longer {
		s.longer = appendNew(s.longer, word)
	}
	if result.Unread {
		s.unread = appendNew(s.unread, at.String())
	}
	if result.Found == "" {
		return nil
	}
	return newMatch(at.String(), result)
}

// appendNew appends a text that a short list does not have yet.
func appendNew(list []string, text string) []string {
	const most = 20
	if len(list) == most || slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

func newMatch(where string, r match.Result) *Match {
	if r.Found == "" {
		return nil
	}
	return &Match{Where: where, Before: r.Before, Found: r.Found, After: r.After}
}

// isUsersJSON reports whether the keys lead into JSON whose shape an agent, a provider or a connector chose.
func isUsersJSON(keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		return key == "arguments" || key == "value" || key == "result" || key == "input"
	})
}

func isHashOrTimeKey(key string) bool {
	switch key {
	case "digest", "definition", "conditions", "account", "assertion", "fingerprint", "edited_fingerprint",
		"created", "changed", "deadline", "at", "started", "backup_end":
		return true
	}
	return false
}

// place is a position in stored JSON.
type place struct {
	// event is the type of the entry, or "" in a request.
	event EventType
	// keys lead to the position. Lists add nothing to them.
	keys []string
	// name is the last name of a lookup, step or file that was read.
	name string
}

func (at place) isFileData() bool {
	return slices.Equal(at.keys, []string{"plan", "steps", "files", "data"})
}

// String describes the place to a person.
func (at place) String() string {
	path := strings.TrimPrefix(strings.Join(at.keys, "."), "plan.")
	head, rest, _ := strings.Cut(path, ".")
	switch {
	case at.isFileData():
		return "the attachment " + at.name
	case head == "arguments" && rest != "":
		return fmt.Sprintf("the argument %.80s", rest)
	case head == "lookups" && strings.HasPrefix(rest, "value."):
		return fmt.Sprintf("%.80s of the lookup %s", strings.TrimPrefix(rest, "value."), at.name)
	case head == "lookups":
		return "the lookup " + at.name
	case head == "result" && rest != "":
		return fmt.Sprintf("%.80s of a result", rest)
	case head == "reason":
		return cmp.Or(reasonNames[at.event], "a reason")
	case head == "note" && (at.event == EventPrepared || at.event == EventRefused):
		return "the agent's note"
	case head == "differences" && at.event == EventEdited:
		return "an edit"
	}
	return cmp.Or(placeNames[head], "the "+strings.ReplaceAll(head, "_", " "))
}

var reasonNames = map[EventType]string{
	EventStepFinished: "an error", EventLateResult: "an error", EventReconciled: "an error",
	EventUndelivered: "a notification's error", EventExported: "what was exported", EventErased: "an erasure's reason",
}

// placeNames has the outermost keys that do not read well by themselves.
var placeNames = map[string]string{
	"id": "the request's id", "follows": "the request that it follows", "repeat_of": "the request that it repeats",
	"user": "whom the agent acted for", "subject": "whom the agent acted for", "person": "whom it concerns",
	"steps": "a step", "targets": "the target", "result": "a result", "differences": "what changed", "edits": "an edit",
	"editable": "a field that can be edited", "settings": "the config",
}
