package web

import (
	"slices"
	"strings"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/internal/jsonview"
)

// notThere is how a plan or a difference words a value that is absent.
const notThere = "(not there)"

// wholeEdits returns a request's edits with their whole values, which only the log has. An edit that a
// follow-up has inherited keeps its clipped ones.
func wholeEdits(d approval.Dossier) []approval.Edit {
	all := slices.Clone(d.Edits)
	events := slices.DeleteFunc(slices.Clone(d.History), func(e approval.Event) bool { return e.Type != approval.EventEdited })
	inherited := len(all) - len(events)
	for i := max(inherited, 0); i < len(all); i++ {
		if e := events[i-inherited]; !e.Erased {
			all[i].Changes = e.Differences
		}
	}
	return all
}

// compareDifference returns both sides of a difference, with what changed marked.
func compareDifference(d approval.Difference) (was, now jsonview.Value) {
	was, now = readShown(d.Was), readShown(d.Now)
	jsonview.Compare(&was, &now)
	return was, now
}

// readShown reads a value that was stored for showing: a string as it is, and anything else as JSON.
func readShown(text string) jsonview.Value {
	if text == notThere {
		return jsonview.Value{}
	}
	if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		if v := jsonview.Parse([]byte(text), nil); v.Kind != jsonview.Source {
			return v
		}
	}
	return jsonview.NewText(text)
}
