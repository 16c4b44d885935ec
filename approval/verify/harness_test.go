package verify_test

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/approval/verify"
)

func newKey() *audit.Key {
	text, _ := audit.GenerateKey(rand.Reader)
	key, _ := audit.ParseKey(text)
	return key
}

var key = newKey()

// testLog is a log that somebody with the signing key wrote as they pleased.
type testLog []audit.Record

func (f testLog) LogSize() (int64, error)          { return int64(len(f)), nil }
func (f testLog) Leaf(i int64) (audit.Leaf, error) { return f[i].Leaf, nil }

func (f testLog) Content(i int64) (audit.Content, error) { return f[i].Content, nil }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// began is the time of every entry whose event has none.
var began = time.Unix(2e9, 0).UTC()

// buildLog seals events. The same events give the same log.
func buildLog(events ...approval.Event) (f testLog) {
	for _, e := range events {
		entry := audit.Entry{Time: began, Type: string(e.Type), Request: e.Request, Actor: string(e.Actor)}
		if !e.Time.IsZero() {
			entry.Time = e.Time
		}
		record := must(audit.Seal(f, entry, audit.Content{Salt: make([]byte, audit.SaltSize), Data: must(approval.Encode(e.Detail))}))
		if e.Erased {
			record.Content = audit.Content{}
		}
		f = append(f, record)
	}
	return f
}

func (f testLog) checkpoint(extensions ...string) string {
	return must(key.Sign(audit.Checkpoint{Tree: must(audit.Head(f)), Extensions: extensions}))
}

func text(line audit.Line) string {
	var buf bytes.Buffer
	return must(&buf, line.Append(&buf)).String()
}

// export returns a file's lines. Entry i is at i+1.
func (f testLog) export() []string {
	lines := []string{text(audit.Line{Format: audit.Format, Key: key.Public})}
	for _, record := range f {
		lines = append(lines, text(must(audit.ReadLine(f, record.Index))))
	}
	return append(lines, text(audit.Line{Checkpoint: f.checkpoint()}))
}

func (f testLog) receipt(request string, indexes ...int64) []string {
	lines := []string{text(audit.Line{Format: audit.Format, Key: key.Public, Receipt: request})}
	for _, index := range indexes {
		line := must(audit.ReadLine(f, index))
		line.Proof = must(audit.Prove(f, int64(len(f)), index))
		lines = append(lines, text(line))
	}
	return append(lines, text(audit.Line{Checkpoint: f.checkpoint(audit.ReceiptExtension(request, indexes))}))
}

// rehashed replaces text in a line's entry, and gives it the leaf hash to match.
func rehashed(source, old, replacement string) string {
	var line audit.Line
	must(0, json.Unmarshal([]byte(strings.Replace(source, old, replacement, 1)), &line))
	line.Leaf = tlog.RecordHash(line.Entry)
	return text(line)
}

// passkeys stand in for package auth, whose tests sign for real. Evidence is "KEY REQUEST DIGEST".
var passkeys = verify.Passkeys{
	Name: func(record json.RawMessage) (name string, err error) { return name, json.Unmarshal(record, &name) },
	Verify: func(evidence json.RawMessage, request, digest string) (string, error) {
		if name, ok := strings.CutSuffix(strings.Trim(string(evidence), `"`), " "+request+" "+digest); ok {
			return name, nil
		}
		return "", errors.New("it is for something else")
	},
}

func check(lines []string, since string) (verify.Report, error) {
	return verify.File(strings.NewReader(strings.Join(lines, "")), verify.Options{Key: key.Public, Since: since, Passkeys: passkeys})
}

// wantRejected expects an error that starts with where, and has why in it.
func wantRejected(t *testing.T, lines []string, since, where, why string) {
	t.Helper()
	if _, err := check(lines, since); err == nil || !strings.HasPrefix(err.Error(), where) || !strings.Contains(err.Error(), why) {
		t.Errorf("got %v, want %s … %s", err, where, why)
	}
}

// request writes the events of one request, with a plan of two steps.
type request struct {
	id   string
	plan json.RawMessage
}

func newRequest(id, summary string, q approval.Requirement) request {
	return request{id, must(approval.Encode(approval.Plan{Summary: summary, Agent: "bot", User: "ana", Requirement: q, Steps: make([]approval.PlanStep, 2)}))}
}

func (r request) digest() string { return fmt.Sprintf("%x", sha256.Sum256(r.plan)) }

func (r request) event(typ approval.EventType) approval.Event {
	e := approval.Event{Type: typ, Request: r.id, Actor: approval.Server, Detail: approval.Detail{Digest: r.digest()}}
	if typ == approval.EventPrepared || typ == approval.EventEdited {
		e.Plan = r.plan
	}
	return e
}

func (r request) prepared() approval.Event { return by("agent:bot", r.event(approval.EventPrepared)) }

func (r request) vote(person string, groups ...string) approval.Event {
	e := r.event(approval.EventApproved)
	e.Actor, e.Groups = approval.Actor("person:"+person), groups
	return e
}

func (r request) signed(person string) approval.Event {
	e := r.vote(person)
	e.Assertion = fmt.Appendf(nil, `"phone %s %s"`, r.id, r.digest())
	return e
}

func (r request) started(step int) approval.Event {
	e := r.event(approval.EventStepStarted)
	e.Step, e.Actor = step, "agent:bot"
	return e
}

func (r request) finished(step int, outcome, state approval.State) approval.Event {
	e := r.event(approval.EventStepFinished)
	e.Step, e.Outcome, e.State = step, outcome, state
	return e
}

// successfulRun is the six entries of a request that succeeds.
func (r request) successfulRun() []approval.Event {
	return []approval.Event{
		r.prepared(), r.vote("lee"), r.started(1), r.finished(1, approval.Succeeded, approval.Running),
		r.started(2), r.finished(2, approval.Succeeded, approval.Succeeded),
	}
}

func passkey(typ approval.EventType, person, name string) approval.Event {
	return approval.Event{Type: typ, Detail: approval.Detail{Person: person, Assertion: fmt.Appendf(nil, "%q", name)}}
}

func erased(events ...approval.Event) []approval.Event {
	events = slices.Clone(events)
	for i := range events {
		events[i].Erased = true
	}
	return events
}
