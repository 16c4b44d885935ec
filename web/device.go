package web

import (
	"strings"

	"github.com/labstack/echo/v4"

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
