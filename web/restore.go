package web

import (
	"fmt"
	"time"

	"github.com/assent/assent/approval"
)

// restoreWarnings returns a warning for each recent restore, whose gap in the log may hide a duplicate.
func restoreWarnings(d approval.Dossier, now time.Time) (all []warning) {
	for _, e := range d.Restores {
		backup := "a backup"
		if !e.BackupEnd.IsZero() {
			backup += " of " + formatUTC(e.BackupEnd)
		}
		all = append(all, warning{Text: fmt.Sprintf("Assent was restored %s from %s, and has no record of what ran in between. "+
			"This may have been done already: look before you approve.", ago(e.Time, now), backup)})
	}
	return all
}
