package approval_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/assent/assent/approval" //nolint:revive // these tests read as the package's own
)

func TestAnExpiryNamesTheStopThatHeldItHoweverLateItIsRecorded(t *testing.T) {
	const (
		stop        = "the stop switch for bot, set by ana@example.com at 2000-01-01 00:00 UTC,"
		held        = "It was approved, but " + stop + " held it until it expired."
		unconfirmed = "It was approved, but the agent did not confirm it in time."
	)
	// In a script, +AGENT sets a stop, -AGENT lifts it, and a duration passes. An approval stands for an hour.
	for script, want := range map[string]string{
		"approve +bot 2h":                      held,
		"+bot approve 2h -bot":                 held,
		"approve +bot 2h -bot +bot +other":     held,
		"approve +bot +other 2h -bot -other":   held,
		"approve + 2h -":                       strings.Replace(held, "bot", "all agents", 1),
		"approve +bot 59m -bot 1h":             "It was approved, but " + stop + " held it until 2000-01-01 00:59 UTC, and the agent did not confirm it in the time that was left.",
		"approve 2h +bot":                      unconfirmed,
		"approve 2h +bot -bot":                 unconfirmed,
		"approve +other 2h":                    unconfirmed,
		"+bot 1m -bot 1m approve 2h":           unconfirmed,
		"+bot 25h -bot":                        "Nobody approved it in time. When it expired, " + stop + " was on.",
		"+bot 1h -bot 24h":                     "Nobody approved it in time.",
		"approve +bot 2h -bot late-denial 1h":  held,
		"approve +bot 2h late-denial -bot 48h": held,
	} {
		t.Run(script, func(t *testing.T) {
			scenario(t, func(h *harness) {
				s := h.prepare("charge")
				for word := range strings.FieldsSeq(script) {
					switch {
					case word == "approve":
						h.approve(s)
					case word == "late-denial":
						h.equal("code", CodeOf(h.Deny(h.t.Context(), ana, s.ID, "", "")), CodeRefused)
					case word[0] == '+' || word[0] == '-':
						h.setSwitch(word[0] == '+', word[1:])
					default:
						d, err := time.ParseDuration(word)
						h.must(err)
						h.moveClock(d)
					}
				}
				h.equal("reason", h.confirm(s).Reason, want)
			})
		})
	}
}
