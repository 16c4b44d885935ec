package web

import (
	"github.com/labstack/echo/v4"

	"github.com/assent/assent/web/auth"
)

// releaseKey names, in the echo.Context, the function that releases the reply's memory.
const releaseKey = "release"

// reserveMemory waits for the memory to read and show a request, and keeps it until the reply has been sent.
// A handler calls it before it reads a plan, and at most once.
func (s site) reserveMemory(c echo.Context, who *auth.Session, id string) error {
	release, err := s.Service.ReserveForPage(ctx(c), who.Person, id)
	if err == nil {
		c.Set(releaseKey, release)
	}
	return err
}

// releaseMemory is the middleware that releases what reserveMemory reserved.
func releaseMemory(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		defer func() {
			if release, ok := c.Get(releaseKey).(func()); ok {
				release()
			}
		}()
		return next(c)
	}
}
