// Package web is what people see: the inbox, the request page, the log, and signing in.
package web

import (
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

// DefaultPort is where the server listens, and commands look for it, unless they are told otherwise.
const DefaultPort = 8470

// Config is what the site is made of.
type Config struct {
	// URL is where people reach the site.
	URL      *url.URL
	Service  *approval.Service
	Accounts *auth.Accounts
	// MCP is served at /mcp, behind the same Host and Origin checks as the pages.
	MCP http.Handler
	// Agents are the names for which the stop switch can be set.
	Agents []string
	// TrustedProxies are the only peers whose X-Forwarded headers are believed.
	TrustedProxies []netip.Prefix
	// Metrics is served to admins, and to the key whose hex SHA-256 is MetricsKeySHA256, if that is set.
	Metrics          func(context.Context) []byte
	MetricsKeySHA256 string

	Now    func() time.Time
	Logger *slog.Logger
}

type site struct{ Config }

// NewHandler returns the whole HTTP surface. No GET changes anything.
func NewHandler(c Config) http.Handler {
	s := site{c}
	e := echo.New()
	e.IPExtractor = s.clientAddress()
	e.HTTPErrorHandler = s.showError
	e.Pre(s.setHeaders, s.checkEncrypted, s.checkHost, s.checkOrigin())
	e.Use(releaseMemory)

	get := func(path string, h echo.HandlerFunc) { e.Match([]string{http.MethodGet, http.MethodHead}, path, h) }
	post := func(path string, h echo.HandlerFunc) { e.POST(path, h, readForm) }

	e.Any("/mcp", echo.WrapHandler(c.MCP))
	get("/.well-known/oauth-protected-resource", echo.WrapHandler(c.MCP))
	get("/.well-known/oauth-protected-resource/mcp", echo.WrapHandler(c.MCP))
	get("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	get("/readyz", s.showReady)
	get("/metrics", s.showMetrics)
	get("/static/:name", serveStatic)

	s.accountRoutes(get, post)

	get("/", s.signedIn(s.showInbox))
	get("/review", s.signedIn(s.showReview))
	post("/review", s.signedIn(s.review))
	get("/r/:id", s.signedIn(s.showRequest))
	post("/r/:id", s.signedIn(s.decide))
	get("/r/:id/edit", s.signedIn(s.showEdit))
	e.POST("/r/:id/edit", s.signedIn(s.edit))
	get("/r/:id/version", s.signedIn(s.showVersion))
	get("/r/:id/plan.json", s.signedIn(s.downloadPlan))
	get("/r/:id/steps/:step/files/:n", s.signedIn(s.downloadFile))
	get("/r/:id/steps/:step/previews/:n", s.signedIn(s.showPreview))
	get("/r/:id/receipt", s.signedIn(s.downloadReceipt))

	get("/checkpoint", s.showCheckpoint)
	get("/checkpoint/key", s.showKey)
	get("/log", s.signedIn(s.showLog))
	get("/log/overview", s.signedIn(s.showOverview))
	post("/log/export", s.signedIn(s.export))
	get("/log/:index", s.signedIn(s.showEntry))
	post("/log/:index/erase", s.signedIn(s.erase))

	get("/admin", s.signedIn(s.showAdmin))
	post("/admin/stop", s.signedIn(s.setStop))
	get("/admin/lift", s.signedIn(s.showLift))
	post("/admin/lift", s.signedIn(s.liftStop))
	post("/admin/sign-out", s.signedIn(s.endSessions))
	return e
}

// frame is what every page has around its content.
type frame struct {
	// Who is nil before signing in.
	Who     *auth.Session
	Waiting int
	Stops   approval.Stops
	Path    string
	Now     time.Time
	// Notice says why what the person just tried did not work.
	Notice string
	// AfterClick is set if a click on another of our pages led here, so that a double click may end on this one.
	AfterClick bool
}

func (s site) frame(c echo.Context, who *auth.Session) frame {
	f := frame{Who: who, Path: c.Request().URL.Path, Now: s.Now()}
	header := c.Request().Header
	f.AfterClick = header.Get("Sec-Fetch-Site") == "same-origin" && header.Get("Sec-Fetch-User") == "?1"
	if who != nil {
		f.Waiting, _ = s.Service.Waiting(ctx(c), who.Person) // a page is still of use without its badge
		f.Stops, _ = s.Service.Stops(ctx(c), who.Person)
	}
	return f
}

func ctx(c echo.Context) context.Context { return c.Request().Context() }

func render(c echo.Context, status int, page templ.Component) error {
	buf := templ.GetBuffer()
	defer templ.ReleaseBuffer(buf)
	if err := page.Render(ctx(c), buf); err != nil {
		return err // before any of it is sent, so that half a plan is never shown
	}
	c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(buf.Len()))
	return c.HTMLBlob(status, buf.Bytes())
}

func seeOther(c echo.Context, path string) error { return c.Redirect(http.StatusSeeOther, path) }

// cursor reads a paging parameter.
func cursor(c echo.Context, name string) (int64, error) {
	if c.QueryParam(name) == "" {
		return approval.Newest, nil
	}
	n, err := strconv.ParseInt(c.QueryParam(name), 10, 64)
	if err != nil || n < 0 {
		return 0, badAddress(name, "a whole number")
	}
	return n, nil
}
