package notify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/legible"
)

// These keep a digest within ntfy's 4,096 bytes. The page has the rest.
const (
	maxListed    = 10
	maxTextBytes = 300 // bytes
)

// message is the text of a delivery, for any medium that people read.
type message struct {
	title string
	// entries has one for each request, most urgent first, up to maxListed.
	entries []entry
	// more says how many were left out, if any were.
	more string
	// link leads to the request or, in a digest, to the inbox.
	link           string
	digest, urgent bool
}

type entry struct{ heading, summary, details, link string }

// kindsByUrgency lists the kinds of notice that people get, most urgent first.
var kindsByUrgency = []string{corrected, unknown, partial, escalated, edited, commented, pending, reminder, failed, stale, expired}

func (it *item) urgent() bool { return it.State != approval.Pending }

// rank returns the item's sort key in a digest. Lower is more urgent.
func (it *item) rank() int {
	if it.urgent() {
		return slices.Index(kindsByUrgency, it.Kind) - len(kindsByUrgency)
	}
	return slices.Index(kindsByUrgency, it.Kind)
}

// byUrgency returns one item for each request, most urgent first.
func (d delivery) byUrgency() []*item {
	items := slices.SortedStableFunc(slices.Values(d.items), func(a, b *item) int { return a.rank() - b.rank() })
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(it *item) bool {
		duplicate := seen[it.Request]
		seen[it.Request] = true
		return duplicate
	})
}

func (d delivery) message() message {
	items := d.byUrgency()
	m := message{urgent: items[0].urgent(), digest: len(items) > 1}
	for _, it := range items[:min(len(items), maxListed)] {
		m.entries = append(m.entries, entry{it.heading(), sanitize(it.request.Summary), d.details(it), d.link(it.request)})
	}
	m.title, m.link = m.entries[0].heading, m.entries[0].link
	if m.digest {
		m.title, m.link = fmt.Sprintf("%d requests need attention", len(items)), d.base+"/"
	}
	if len(items) > maxListed {
		m.more = fmt.Sprintf("And %d more.", len(items)-maxListed)
	}
	return m
}

func (it *item) heading() string {
	still := "Still waiting"
	if it.urgent() {
		still = "Outcome still unknown"
	}
	if it.Kind == commented && answeredBy(it.Notice, it.request) != nil {
		return "The agent has answered"
	}
	return map[string]string{
		pending: "Approval needed", edited: "Edited, approval needed", reminder: still, escalated: still + " (escalated)",
		unknown: "Outcome unknown", partial: "Partly done", corrected: "Outcome corrected",
		commented: "The agent has added a comment", failed: "Failed", stale: "Stale, did not run", expired: "Expired, did not run",
	}[it.Kind]
}

// details returns the sentences that say who asked, and what the reader is to do.
func (d delivery) details(it *item) string {
	r := it.request
	text := "From " + sanitize(r.Agent)
	if r.User != "" {
		text += ", acting for " + sanitize(r.User)
	}
	switch {
	case it.Kind == corrected:
		return fmt.Sprintf("%s. The provider has contradicted the person who settled it, and it now stands as %s. Check what was done since.", text, r.State)
	case it.Kind == commented:
		return text + ". Its words are on the page, where you can stop the request until it starts."
	case forParticipants(it.Notice) && d.to.Email != "":
		return text + ". You approved it, but it was not carried out. The page says why."
	case forParticipants(it.Notice):
		return text + ". Somebody approved it, but it was not carried out. The page says why."
	case r.State == approval.Partial:
		return text + ". " + r.Extent()
	case r.State == approval.Unknown:
		text += ". It may or may not have happened. Somebody has to check at the other end, and settle it."
	default:
		text += fmt.Sprintf(". It needs %s. It expires in %s.", sanitize(r.Requirement.String()), formatDuration(r.Deadline.Sub(d.now)))
		text += " " + d.approvalEffect(r)
		if r.Lapsed != nil {
			text += " An earlier approval no longer counts."
		}
	}
	if d.to.Email != "" && !r.Awaits(d.to) {
		text += " You cannot do that yourself, so please find somebody who can."
	}
	return text
}

// approvalEffect says how soon a pending request runs once it is approved. The agent can confirm, and a stop can
// be lifted, after the message has gone, so only a delay rules out that it runs at once.
func (d delivery) approvalEffect(r *approval.Request) string {
	switch {
	case r.Requirement.Delay > 0:
		return "Once approved, it can be undone until its delay ends."
	case r.Stands() && d.stops.Holding(r.Agent) == nil:
		return "Once approved, it runs at once."
	default:
		return "Once approved, it may run at once."
	}
}

// sanitize returns untrusted text as one short line, with invisible characters spelled out. It breaks up
// URLs, which a reader's program would turn into links that look like Assent's own.
func sanitize(text string) string {
	return legible.Clip(strings.ReplaceAll(legible.Line(text), "://", "[:]//"), maxTextBytes)
}

func formatDuration(d time.Duration) string {
	d = d.Round(time.Minute)
	switch {
	case d < time.Minute:
		return "under a minute"
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	default:
		return fmt.Sprintf("%d h", d/time.Hour)
	}
}
