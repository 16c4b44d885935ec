package web

import (
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
)

// seenField returns what the page of the posted form showed. A form without the field is not checked, and one
// whose field is damaged counts as having shown nothing.
func seenField(c echo.Context) approval.Seen {
	if !c.Request().PostForm.Has("seen") {
		return approval.Seen{LogSize: approval.Newest}
	}
	size, err := strconv.ParseInt(field(c, "seen"), 10, 64)
	if err != nil {
		return approval.Seen{}
	}
	return approval.Seen{LogSize: size}
}
