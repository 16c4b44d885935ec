package rowdiff

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	uuidPattern   = `(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`
	timePattern   = `\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d(?::\d\d)?)?`
	numberPattern = `\d+(?:\.\d+)?`
)

var (
	tokenRegexp  = regexp.MustCompile(markerStart + `[^` + markerEnd + `]*` + markerEnd + `|` + uuidPattern + `|` + timePattern + `|` + numberPattern)
	uuidRegexp   = regexp.MustCompile(`^` + uuidPattern + `$`)
	timeRegexp   = regexp.MustCompile(`^` + timePattern + `$`)
	numberRegexp = regexp.MustCompile(`^` + numberPattern + `$`)
)

// tokens splits a value into its markers, UUIDs, times and numbers, and the text between them. So an id or a time
// is recognised inside other text too, as in the JSON that an audit trigger writes.
func (v Value) tokens() (all []string) {
	text, end := string(v), 0
	for _, match := range tokenRegexp.FindAllStringIndex(text, -1) {
		all = append(all, text[end:match[0]], text[match[0]:match[1]])
		end = match[1]
	}
	return append(all, text[end:])
}

// sinceStart returns how long after the trial's start the time in a token is. A time is written out, or is a
// Julian day, or is a count of seconds, milliseconds or microseconds since 1970.
func (t Trial) sinceStart(token string) (_ time.Duration, isTime bool) {
	if timeRegexp.MatchString(token) {
		token = strings.Replace(token, "T", " ", 1)
		for _, zone := range []string{"", "Z07:00", "Z07"} {
			if at, err := time.ParseInLocation(time.DateTime+zone, token, t.Clock.Location()); err == nil {
				return at.Sub(t.Clock), true
			}
		}
	}
	n, err := strconv.ParseFloat(token, 64)
	if err != nil {
		return 0, false
	}
	const julianDayOf1970, secondsADay = 2440587.5, 86400
	candidates := []float64{n, n / 1e3, n / 1e6}
	if n != math.Trunc(n) {
		candidates = append(candidates, (n-julianDayOf1970)*secondsADay)
	}
	for _, seconds := range candidates {
		if seconds > 1e9 && seconds < 4e9 { // from 2001 to 2096
			return time.UnixMicro(int64(seconds * 1e6)).Sub(t.Clock), true
		}
	}
	return 0, false
}

// PauseForClock returns how long to wait before a second trial, so that a rounded time which was read from
// the clock differs in it. Such a time has the clock's own second, whatever minutes or days were added.
func (t Trial) PauseForClock() time.Duration {
	pause := 2 * time.Millisecond // SQLite's clock counts milliseconds, and a trial can take less than one
	for _, table := range t.Tables {
		for _, row := range table.Rows {
			for _, v := range row.After {
				pause = max(pause, t.pauseFor(v))
			}
		}
	}
	return pause
}

func (t Trial) pauseFor(v Value) (pause time.Duration) {
	const slack = 20 * time.Millisecond
	for _, token := range tokenRegexp.FindAllString(string(v), -1) {
		since, isTime := t.sinceStart(token)
		if !isTime {
			continue
		}
		fraction := time.Duration(t.Clock.Add(since).Nanosecond())
		since -= since.Round(time.Minute)
		for _, unit := range []time.Duration{time.Second, time.Second / 10, time.Second / 100} {
			if fraction%unit == 0 && since > -unit && since < t.Took+unit {
				pause = max(pause, since+unit+slack-t.Took)
			}
		}
	}
	return pause
}
