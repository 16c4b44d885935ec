package web

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

// device describes a browser well enough for its owner to recognise it.
func device(c echo.Context) auth.Device {
	// The lists run from specific to general, because browsers also name those that they imitate.
	first := func(fallback string, marks ...[2]string) string {
		for _, mark := range marks {
			if strings.Contains(c.Request().UserAgent(), mark[0]) {
				return mark[1]
			}
		}
		return fallback
	}
	browser := first("A browser", [][2]string{{"Edg", "Edge"}, {"Firefox", "Firefox"}, {"Chrome", "Chrome"}, {"CriOS", "Chrome"}, {"Safari", "Safari"}}...)
	system := first("", [][2]string{{"iPhone", " on iPhone"}, {"Android", " on Android"}, {"Windows", " on Windows"}, {"Mac", " on a Mac"}, {"Linux", " on Linux"}}...)
	return auth.Device{Address: c.RealIP(), Browser: browser + system}
}

// wayWords names a way to sign in.
func wayWords(method string) string {
	if method == "oidc" {
		return "by single sign-on"
	}
	return "by " + method
}

// accountWords is eventWords for what concerns an account, or "".
func accountWords(e approval.Event) string {
	switch e.Type {
	case approval.EventInvited:
		return "invited " + e.Person
	case approval.EventPasswordSet:
		return "set a password"
	case approval.EventSignedIn:
		return "signed in " + wayWords(e.Method)
	case approval.EventSignedOut:
		return "signed out"
	case approval.EventSessionsEnded:
		return "ended the sessions of " + e.Person
	case approval.EventPasskeyAdded:
		return fmt.Sprintf("added the passkey %q", e.Note)
	case approval.EventPasskeyRenamed:
		return fmt.Sprintf("renamed a passkey to %q", e.Note)
	case approval.EventPasskeyRemoved:
		return fmt.Sprintf("removed the passkey %q", e.Note)
	case approval.EventLinked:
		return "was linked to the account " + spelledOut(e.Note)
	case approval.EventUnlinked:
		return "unlinked " + e.Person + " from the account " + spelledOut(e.Note)
	case approval.EventGroupsChanged:
		return "has these groups at the provider: " + cmp.Or(spelledOut(e.Note), "none")
	}
	return ""
}
