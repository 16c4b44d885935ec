package web

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
)

// pagePolicy is the Content-Security-Policy of every page.
const pagePolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func (s site) setHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		h := c.Response().Header()
		h.Set("Content-Security-Policy", pagePolicy)
		h.Set("X-Frame-Options", "DENY")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin") // with no-referrer, forms would send Origin: null
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		if s.secure() {
			h.Set("Strict-Transport-Security", "max-age=31536000")
		}
		return next(c)
	}
}

func (s site) secure() bool { return s.URL.Scheme == "https" }

var errHost = echo.NewHTTPError(http.StatusForbidden, "Nothing was done: the Host header is not that of the url in this server's config.")

// checkHost refuses a request for another host name, which stops DNS rebinding. Loopback names pass, since
// no outside page can have one.
func (s site) checkHost(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		host := strings.ToLower((&url.URL{Host: c.Request().Host}).Hostname())
		if host != s.URL.Hostname() && !approval.IsLoopback(host) && !isProbe(c) {
			return errHost
		}
		return next(c)
	}
}

// checkOrigin returns middleware that refuses cross-site requests that could change something.
func (s site) checkOrigin() echo.MiddlewareFunc {
	protection := http.NewCrossOriginProtection()
	// A proxy may rewrite Host, which is what Origin is otherwise compared with.
	_ = protection.AddTrustedOrigin(s.URL.Scheme + "://" + s.URL.Host) // fails only on a URL without these parts
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if protection.Check(c.Request()) != nil {
				return echo.NewHTTPError(http.StatusForbidden, "Nothing was done: that was sent from another site.")
			}
			return next(c)
		}
	}
}
