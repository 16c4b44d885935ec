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
	maxListed = 10
	maxQuote  = 300 // bytes
)

// message is a letter in words, for any medium that people read.
type message struct {
	title string
	// entries has one for each request, most pressing first, up to maxListed.
	entries []entry
	// more says how many were left out, if any were.
	more string
	// link leads to the request or, in a digest, to the inbox.
	link           string
	digest, urgent bool
}

type entry struct{ heading, summary, details, link string }

// pressing orders the kinds that people are told.
var pressing = []string{corrected, unknown, partial, escalated, edited, pending, reminder}

func (it *item) urgent() bool { return it.State != approval.Pending }

func (it *item) rank() int {
	if it.urgent() {
		return slices.Index(pressing, it.Kind) - len(pressing)
	}
	return slices.Index(pressing, it.Kind)
}

// ranked returns one item for each request, most pressing first.
func (l letter) ranked() []*item {
	items := slices.SortedStableFunc(slices.Values(l.items), func(a, b *item) int { return a.rank() - b.rank() })
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(it *item) (twice bool) {
		twice, seen[it.Request] = seen[it.Request], true
		return twice
	})
}

func (l letter) message() message {
	items := l.ranked()
	m := message{urgent: items[0].urgent(), digest: len(items) > 1}
	for _, it := range items[:min(len(items), maxListed)] {
		m.entries = append(m.entries, entry{it.heading(), quote(it.request.Summary), l.details(it), l.link(it.request)})
	}
	if m.title, m.link = m.entries[0].heading, m.entries[0].link; m.digest {
		m.title, m.link = fmt.Sprintf("%d requests need attention", len(items)), l.base+"/"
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
	return map[string]string{
		pending: "Approval needed", edited: "Edited, approval needed", reminder: still, escalated: still + " (escalated)",
		unknown: "Outcome unknown", partial: "Partly done", corrected: "Outcome corrected",
	}[it.Kind]
}

// details says who asked, and what the reader is to do.
func (l letter) details(it *item) string {
	r := it.request
	text := "From " + quote(r.Agent)
	if r.User != "" {
		text += ", acting for " + quote(r.User)
	}
	switch {
	case it.Kind == corrected:
		return fmt.Sprintf("%s. The provider has contradicted the person who settled it, and it now stands as %s. Check what was done since.", text, r.State)
	case r.State == approval.Partial:
		return text + ". " + r.Extent()
	case r.State == approval.Unknown:
		text += ". It may or may not have happened. Somebody has to check at the other end, and settle it."
	default:
		text += fmt.Sprintf(". It needs %s. It expires in %s.", quote(r.Requirement.String()), span(r.Deadline.Sub(l.now)))
	}
	if l.to.Email != "" && !r.Awaits(l.to) {
		text += " You cannot do that yourself, so please find somebody who can."
	}
	return text
}

// quote makes somebody else's text one short line that hides nothing. It breaks up URLs, which a
// reader's program would turn into links that look like Assent's own.
func quote(text string) string {
	text = strings.ReplaceAll(legible.Line(text), "://", "[:]//")
	if len(text) > maxQuote {
		return strings.ToValidUTF8(text[:maxQuote], "") + "…"
	}
	return text
}

func span(d time.Duration) string {
	switch d = d.Round(time.Minute); {
	case d < time.Minute:
		return "under a minute"
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	default:
		return fmt.Sprintf("%d h", d/time.Hour)
	}
}
