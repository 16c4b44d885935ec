package legible

import (
	"cmp"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
)

// Period spells a duration to the second, as in "1 hour 30 minutes".
func Period(d time.Duration) string {
	units := []struct {
		name   string
		length time.Duration
	}{{"day", 24 * time.Hour}, {"hour", time.Hour}, {"minute", time.Minute}, {"second", time.Second}}
	var parts []string
	for _, unit := range units {
		if d >= unit.length {
			parts = append(parts, english.Plural(int(d/unit.length), unit.name, ""))
			d %= unit.length
		}
	}
	return cmp.Or(strings.Join(parts, " "), "a moment")
}
