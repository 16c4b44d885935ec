package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/assent/assent/approval"
)

var stateWords = map[approval.State]string{
	approval.Pending:   "Waiting",
	approval.Approved:  "Approved",
	approval.Running:   "Running",
	approval.Succeeded: "Succeeded",
	approval.Failed:    "Failed",
	approval.Partial:   "Partly done",
	approval.Unknown:   "Outcome unknown",
	approval.Denied:    "Denied",
	approval.Cancelled: "Cancelled",
	approval.Expired:   "Expired",
	approval.Stale:     "Stale",
}

// statusWords is stateWords for a request, which tells apart one that only waits for its provider.
func statusWords(r *approval.Request) string {
	if r.Accepted() {
		return acceptedWords
	}
	return stateWords[r.State]
}

const acceptedWords = "Accepted, not finished"

// tone returns the state in whose colour a request is shown.
func tone(r *approval.Request) approval.State {
	if r.Accepted() {
		return approval.Running
	}
	return r.State
}

func mayApprove(f frame, r *approval.Request) bool {
	return r.State == approval.Pending && r.Awaits(f.Who.Person)
}

func offersApprove(f frame, d approval.Dossier) bool { return d.Decisive || mayApprove(f, d.Request) }

// standing says what has become of a request, and what comes next.
func standing(f frame, r *approval.Request) string {
	nothing := "Nothing happened."
	if r.Finished() > 0 {
		nothing = "Nothing more happened."
	}
	switch r.State {
	case approval.Pending:
		if r.ApprovedBy(f.Who.Email) {
			return "Your approval is recorded. Nothing runs until the others have approved too."
		} else if f.Who.MayDeny(r) && !f.Who.MayApprove(r) {
			return "The agent acts for you, so somebody else has to approve this. Nothing runs until then."
		}
		return "Nothing runs until it has been approved."
	case approval.Approved:
		if f.Stops.Holding(r.Agent) != nil {
			return fmt.Sprintf("The stop switch holds it. It runs if the stop is lifted and %s confirms it before it expires.", r.Agent)
		}
		return fmt.Sprintf("It runs once, when %s confirms it. This page will show the result, and you can close it.", r.Agent)
	case approval.Running:
		return "It has started, and can no longer be stopped. This page will show the result."
	case approval.Succeeded:
		return "It has happened, and will not run again."
	case approval.Partial:
		return r.Extent() + " If the agent asks again, you will be asked only about the rest."
	case approval.Unknown:
		if r.Accepted() {
			return acceptedStanding(f, r)
		}
		if reconciles := r.Steps[r.Finished()].Reconciles; reconciles && f.Stops.Holding(r.Agent) != nil {
			return "It may or may not have happened. Assent does not try to find out while the stop switch is on, since that can mean sending it again."
		} else if reconciles {
			return "It may or may not have happened. Assent is finding out, and tells the agent to stop meanwhile. This page will show the answer."
		}
		return "It may or may not have happened. Assent will not try again, and tells the agent to stop until somebody has checked."
	case approval.Denied:
		return fmt.Sprintf("%s denied it. %s", r.Denial.Person, nothing)
	case approval.Cancelled:
		return fmt.Sprintf("%s withdrew it. %s", r.Agent, nothing)
	case approval.Stale:
		return "Something changed after it was prepared, so it did not run. The agent has to ask again."
	default:
		return nothing + " The agent has to ask again."
	}
}

// acceptedStanding is standing for a request whose provider has yet to finish it.
func acceptedStanding(f frame, r *approval.Request) string {
	text := "It is under way, and nobody has to do anything. This page will show how it ends."
	if f.Stops.Holding(r.Agent) != nil {
		text = "It is under way, and nobody has to do anything. Assent will ask how it ended once the stop switch is off."
	}
	if r.Finished()+1 < len(r.Steps) {
		text += " The steps after it have not run; the agent can ask for them then."
	}
	return text
}

// tally says how far the approvals have got, or "" if any one approver will do.
func tally(d approval.Dossier) string {
	var parts []string
	for _, part := range d.Requirement.Parts() {
		parts = append(parts, fmt.Sprintf("%d of %d%s", min(part.Count(d.Counted), part.Approvals), part.Approvals, part.Groups()))
	}
	text := "Approvals: " + strings.Join(parts, ", and ")
	if d.Requirement.NotRequester && d.User != "" {
		return text + ", not from " + d.User
	} else if d.Requirement.Approvals <= 1 && d.Requirement.Quorums == nil {
		return ""
	}
	return text
}

func stepWords(s approval.Step) string {
	switch {
	case s.Inherited:
		return "Already done"
	case s.State == approval.Pending:
		return "Not run"
	default:
		return stateWords[s.State]
	}
}

// eventWords says what happened, after the actor's name.
func eventWords(e approval.Event) string {
	step, outcome := "a step", ""
	if !e.Erased {
		step, outcome = fmt.Sprint("step ", e.Step), " as "+string(e.Outcome)
	}
	if e.Accepted {
		outcome = " as accepted, and not finished"
	}
	if e.Retries > 0 {
		outcome += fmt.Sprintf(", after %d tries", e.Retries+1)
	}
	switch e.Type {
	case approval.EventPrepared:
		return "prepared it"
	case approval.EventEdited, approval.EventApproved, approval.EventDenied, approval.EventCancelled:
		return string(e.Type) + " it"
	case approval.EventExpired, approval.EventStale:
		return "found it " + string(e.Type)
	case approval.EventStepStarted:
		return "started " + step
	case approval.EventStepFinished:
		return "recorded " + step + outcome
	case approval.EventStepLost:
		return "lost track of " + step
	case approval.EventLateResult:
		return "got a late report on " + step + ", and recorded it" + outcome
	case approval.EventReconciled:
		return "checked on " + step + ", and recorded it" + outcome
	case approval.EventSettled:
		return "settled " + step + outcome
	case approval.EventRefused:
		return "asked for " + cmp.Or(e.Action, "an action") + ", and was refused"
	default:
		return cmp.Or(operationWords(e), accountWords(e), deliveryWords(e), string(e.Type))
	}
}

func operationWords(e approval.Event) string {
	switch e.Type {
	case approval.EventConfigured:
		var keys []string
		for _, d := range e.Differences {
			keys = append(keys, d.Label)
		}
		if keys == nil {
			return "started Assent with its first config"
		} else if len(keys) > 4 {
			keys = append(keys[:3], fmt.Sprint(len(keys)-3, " more"))
		}
		return "changed the config: " + english.OxfordWordSeries(keys, "and")
	case approval.EventStopSet:
		return "set the stop switch for " + approval.Stop{Agent: e.Agent}.Whom()
	case approval.EventStopLifted:
		return "lifted the stop for " + approval.Stop{Agent: e.Agent}.Whom()
	case approval.EventExported:
		return "made an export"
	case approval.EventBackedUp:
		return "made a backup"
	case approval.EventRestored:
		return "restored a backup"
	case approval.EventErased:
		if e.Request == "" {
			return "erased the content of " + english.Plural(len(e.Entries), "entry", "")
		}
		return "erased its content"
	}
	return ""
}

// methodWords says how the actor proved who they are.
func methodWords(e approval.Event) string {
	if e.Type == approval.EventApproved && e.Assertion != nil {
		return "signed with a passkey"
	}
	return "signed in " + wayWords(e.Method)
}

func approvers(r *approval.Request) (emails []string) {
	for _, v := range r.Votes {
		emails = append(emails, v.Person)
	}
	return emails
}

func actorWords(a approval.Actor) string {
	switch a {
	case approval.Server:
		return "Assent"
	case approval.Operator:
		return "The operator"
	default:
		return a.Name()
	}
}

// span is a length of time, rounded down to one unit.
func span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "under a minute"
	case d < time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", d/time.Hour)
	default:
		return fmt.Sprintf("%d days", d/(24*time.Hour))
	}
}

func ago(t, now time.Time) string {
	if now.Sub(t) < time.Minute {
		return "just now"
	}
	return span(now.Sub(t)) + " ago"
}

func utc(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") }

func indented(data json.RawMessage) string {
	var buf bytes.Buffer
	if json.Indent(&buf, data, "", "  ") != nil {
		return string(data)
	}
	return buf.String()
}
