package verify_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // the tables are of its names
)

var (
	slow       = newRequest("a", "", Requirement{Delay: time.Hour})
	slowForTwo = newRequest("a", "", Requirement{Approvals: 2, Delay: time.Hour})
	never      = request{"a", must(Encode(Plan{Agent: "bot", WhenApproved: NeverStands}))}
	withToken  = request{"a", must(Encode(Plan{Agent: "bot", Subject: "u1"}))}

	confirmed    = by("agent:bot", refund.event(EventConfirmed))
	confirmEnded = refund.event(EventConfirmEnded)
	postponed    = refund.event(EventPostponed)
	asked        = by("person:lee", refund.event(EventAsked))
	commented    = by("agent:bot", refund.event(EventCommented))
	serverStart  = by(Server, refund.started(1))

	// standing has every type of entry that leaves the state as it is, and then a run that the server started.
	standing = []Event{
		refund.prepared(), confirmed, asked, commented, confirmEnded, confirmed, refund.vote("lee"), postponed, commented,
		serverStart, refund.finished(1, Succeeded, Running), by(Server, refund.started(2)), refund.finished(2, Succeeded, Succeeded),
	}
)

func by(actor Actor, e Event) Event { return with(e, func(e *Event) { e.Actor = actor }) }

func after(d time.Duration, e Event) Event { return with(e, func(e *Event) { e.Time = began.Add(d) }) }

func runsAfter(d time.Duration, e Event) Event {
	return with(e, func(e *Event) { e.RunsAt = began.Add(d) })
}

func TestHonestConfirmsDelaysAndCommentsPass(t *testing.T) {
	for name, events := range map[string][]Event{
		"a standing confirm":         standing,
		"an erased one":              concat(erased(standing...), refund.event(EventErased)),
		"one that outlasts an edit":  {refund.prepared(), confirmed, changed.event(EventEdited), changed.vote("lee"), by(Server, changed.started(1))},
		"one that outlasts a lapse":  {refund.prepared(), confirmed, refund.vote("lee"), lapsed(refund, "lee"), refund.vote("kim"), serverStart},
		"a live confirm after one":   {refund.prepared(), confirmed, confirmEnded, refund.vote("lee"), refund.started(1)},
		"a later step with none":     concat(refund.successfulRun()[:4], by(Server, refund.started(2))),
		"a follow-up with its own":   concat(halfDone, followUp, by("agent:bot", mail.event(EventConfirmed)), mail.vote("lee"), by(Server, mail.started(2))),
		"a start as the delay ends":  {slow.prepared(), runsAfter(time.Hour, slow.vote("lee")), after(time.Hour, slow.started(1))},
		"an edit that ends a delay":  {slow.prepared(), slow.vote("lee"), changed.event(EventEdited), changed.vote("lee"), changed.started(1)},
		"a clock that steps back":    {refund.prepared(), refund.vote("lee"), after(-time.Hour, refund.started(1))},
		"the same between two votes": {slowForTwo.prepared(), after(time.Hour, slowForTwo.vote("lee")), slowForTwo.vote("kim"), after(time.Hour, slowForTwo.started(1))},
		"the same between two steps": {slow.prepared(), slow.vote("lee"), after(time.Hour, slow.started(1)), slow.finished(1, Succeeded, Running), slow.started(2)},
	} {
		if _, err := check(buildLog(events...).export(), ""); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// Each of these is signed with the right key, and only its last entry is wrong.
func TestForgedConfirmsDelaysAndCommentsAreRejected(t *testing.T) {
	const unconfirmed, early = "server started it with no standing confirm", "before its delay ended"
	type forgery struct {
		why    string
		events []Event
	}
	pending, approved := refund.successfulRun()[:1], refund.successfulRun()[:2]
	slowFollowUp := request{"b", slow.plan}
	forgeries := []forgery{
		{unconfirmed, concat(approved, serverStart)},
		{unconfirmed, concat(approved, confirmed, confirmEnded, serverStart)},
		{unconfirmed, erased(concat(approved, serverStart)...)},
		{unconfirmed, concat(standing[:10], refund.finished(1, Succeeded, Partial), followUp, mail.vote("lee"), by(Server, mail.started(2)))},
		{"no approval", concat(pending, confirmed, serverStart)},
		{"its run has ended", concat(approved, confirmed, refund.event(EventRestored), serverStart)},
		{"neither the request's agent", concat(approved, by("agent:other", serverStart))},
		{"neither the request's agent", erased(concat(approved, by(Operator, serverStart))...)},
		{"confirm is not by the request's agent", concat(pending, by("agent:other", confirmed))},
		{"confirm is not by the request's agent", concat(pending, by("person:bot", confirmed))},
		{"confirm is not by the request's agent", erased(refund.prepared(), by(Server, confirmed))},
		{"confirm is not by the request's agent", erased(refund.prepared(), by("agent:other", confirmed))},
		{"confirm is not by the request's agent", []Event{by(Server, refund.prepared()), by(Server, confirmed)}},
		{"allows no standing confirm", []Event{never.prepared(), confirmed}},
		{"allows no standing confirm", []Event{withToken.prepared(), confirmed}},
		{"confirm_ended is not by the server", concat(pending, confirmed, by("agent:bot", confirmEnded))},
		{"postponed is not by the server", concat(approved, confirmed, by("person:lee", postponed))},
		{"confirm_ended cannot come with no standing confirm", concat(pending, confirmEnded)},
		{"postponed cannot come with no standing confirm", concat(approved, postponed)},
		{"postponed cannot come with no approval", concat(pending, confirmed, postponed)},
		{"question is not a person's", concat(pending, by("agent:bot", asked))},
		{"comment is not by the request's agent", concat(pending, by("agent:other", commented))},
		{"comment is not by the request's agent", erased(refund.prepared(), by("person:lee", commented))},
		{early, []Event{slow.prepared(), slow.vote("lee"), after(time.Hour-1, slow.started(1))}},
		{early, []Event{slow.prepared(), runsAfter(time.Minute, slow.vote("lee")), after(time.Minute, slow.started(1))}},
		{early, []Event{slow.prepared(), runsAfter(2*time.Hour, slow.vote("lee")), after(time.Hour, slow.started(1))}},
		{early, []Event{slowForTwo.prepared(), slowForTwo.vote("lee"), after(time.Minute, slowForTwo.vote("kim")), after(time.Hour, slowForTwo.started(1))}},
		{early, []Event{slow.prepared(), slow.vote("kim"), lapsed(slow, "kim"), after(time.Minute, slow.vote("lee")), after(time.Hour, slow.started(1))}},
		{early, concat(approved, slow.event(EventEdited), slow.vote("lee"), slow.started(1))},
		{early, concat(halfDone, with(slowFollowUp.prepared(), func(e *Event) { e.Follows = refund.id }), slowFollowUp.vote("lee"), slowFollowUp.started(2))},
	}
	for _, e := range []Event{confirmed, confirmEnded, postponed, asked, commented} {
		forgeries = append(forgeries,
			forgery{"a step is running", concat(standing[:10], e)},
			forgery{"denied, cancelled", concat(approved, confirmed, refund.event(EventDenied), e)})
	}
	for _, c := range forgeries {
		t.Run(c.why, func(t *testing.T) {
			wantRejected(t, buildLog(c.events...).export(), "", fmt.Sprint("entry ", len(c.events)-1), c.why)
		})
	}
}

func TestAReceiptIsHeldToItsConfirmAndItsDelay(t *testing.T) {
	start := after(time.Hour, by(Server, slow.started(1)))
	receipt := func(third, start Event) []string {
		return buildLog(mail.prepared(), slow.prepared(), third, slow.vote("lee"), start).receipt("a", 1, 2, 3, 4)
	}
	if _, err := check(receipt(confirmed, start), ""); err != nil {
		t.Fatal(err)
	}
	wantRejected(t, receipt(commented, start), "", "entry 4", "no standing confirm")
	wantRejected(t, receipt(confirmed, after(time.Minute, start)), "", "entry 4", "before its delay ended")
}
