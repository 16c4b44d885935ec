package rowdiff

import (
	"testing"
	"time"
)

func TestOnlyTheCalendarMayChangeATimesDistance(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		name, date   string
		shown, since time.Duration
		want         bool
	}{
		{"the same", "2027-01-10", 7 * day, 7*day + time.Second, true},
		{"daylight saving time", "2027-03-25", 7 * day, 7*day - time.Hour, true},
		{"a shorter month", "2027-02-01", 31 * day, 28 * day, true},
		{"a month that stops at its end", "2027-01-31", 31 * day, 28 * day, true},
		{"a month that runs over", "2027-01-31", 30 * day, 31 * day, true},
		{"a month ago", "2027-03-01", -31 * day, -28 * day, true},
		{"a leap year", "2027-03-01", 365 * day, 366 * day, true},
		{"ten minutes more", "2027-01-10", 2 * time.Hour, 130 * time.Minute, false},
		{"an hour more", "2027-01-10", 12 * time.Hour, 13 * time.Hour, false},
		{"three days more", "2027-01-10", 30 * day, 33 * day, false},
		{"a month for twenty days", "2027-01-10", 20 * day, 31 * day, false},
		{"a month more", "2027-01-10", 365 * day, 396 * day, false},
	} {
		clock, err := time.Parse(time.DateOnly, c.date)
		if err != nil {
			t.Fatal(err)
		}
		if got := (Trial{Clock: clock}).keepsDistance(c.shown, c.since); got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}
