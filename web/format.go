package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"
)

// formatDuration formats a duration, rounded down to one unit.
func formatDuration(d time.Duration) string {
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
	return formatDuration(now.Sub(t)) + " ago"
}

func formatUTC(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") }

func indentJSON(data json.RawMessage) string {
	var buf bytes.Buffer
	if json.Indent(&buf, data, "", "  ") != nil {
		return string(data)
	}
	return buf.String()
}
