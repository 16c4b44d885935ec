package web

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

func (s site) cookieName() string {
	if s.secure() {
		return "__Host-assent" // which a sibling domain cannot set
	}
	// Cookies ignore ports, and two servers on localhost should not sign each other out.
	return "assent" + s.URL.Port()
}

// setSession stores a session's secret in the browser, or with "" removes it.
func (s site) setSession(c echo.Context, secret string) {
	cookie := &http.Cookie{
		Name: s.cookieName(), Value: secret, Path: "/", MaxAge: int(auth.SessionLife.Seconds()),
		HttpOnly: true, Secure: s.secure(), SameSite: http.SameSiteLaxMode, // Lax, so that a link in a chat opens signed in
	}
	if secret == "" {
		cookie.MaxAge = -1
	}
	c.SetCookie(cookie)
}

func (s site) session(c echo.Context) (*auth.Session, error) {
	cookie, err := c.Cookie(s.cookieName())
	if err != nil {
		return nil, auth.ErrNoSession
	}
	who, err := s.Accounts.Session(ctx(c), cookie.Value)
	if err != nil {
		return nil, err
	}
	return &who, nil
}

// signedIn admits a session cookie and nothing else. An agent's key means nothing here.
func (s site) signedIn(next func(echo.Context, *auth.Session) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		who, err := s.session(c)
		switch r := c.Request(); {
		case err == nil:
			return next(c, who)
		case !errors.Is(err, auth.ErrNoSession):
			return err
		case r.Method == http.MethodPost:
			f := s.frame(c, nil)
			f.Notice = "You are not signed in, so nothing was changed."
			return render(c, http.StatusUnauthorized, loginPage(f, "", returnPath(r.URL.Path)))
		case r.URL.RequestURI() == "/":
			return seeOther(c, "/login")
		default:
			return seeOther(c, "/login?next="+url.QueryEscape(r.URL.RequestURI()))
		}
	}
}

var ownPage = regexp.MustCompile(`^/(r/|log\b|account\b|\?)[\w/.?&=%+-]*$`)

// returnPath is where to go after signing in: one of our own pages, never another site.
func returnPath(next string) string {
	if ownPage.MatchString(next) {
		return next
	}
	return "/"
}

func (s site) showLogin(c echo.Context) error {
	next := returnPath(c.QueryParam("next"))
	if _, err := s.session(c); err == nil {
		return seeOther(c, next)
	}
	return render(c, http.StatusOK, loginPage(s.frame(c, nil), "", next))
}

func (s site) signIn(c echo.Context) error {
	email, next := field(c, "email"), returnPath(field(c, "next"))
	secret, err := s.Accounts.SignIn(ctx(c), email, field(c, "password"), device(c))
	if err == nil {
		s.setSession(c, secret)
		return seeOther(c, next)
	}
	f := s.frame(c, nil)
	status, notice := s.explain(c, err)
	f.Notice = notice
	if errors.Is(err, auth.ErrWrongPassword) {
		status = http.StatusUnauthorized
	} else if errors.Is(err, auth.ErrThrottled) {
		status = http.StatusTooManyRequests
		c.Response().Header().Set("Retry-After", "60")
	}
	return render(c, status, loginPage(f, email, next))
}

func (s site) showInvitation(c echo.Context) error {
	return s.renderInvitation(c, http.StatusOK, "")
}

func (s site) renderInvitation(c echo.Context, status int, notice string) error {
	person, err := s.Accounts.Invited(ctx(c), c.Param("code"))
	if err != nil {
		return err
	}
	f := s.frame(c, nil)
	f.Notice = notice
	return render(c, status, invitationPage(f, person))
}

func (s site) acceptInvitation(c echo.Context) error {
	secret, err := s.Accounts.Accept(ctx(c), c.Param("code"), field(c, "password"), device(c))
	if approval.CodeOf(err) == approval.CodeInvalidInput {
		return s.renderInvitation(c, http.StatusBadRequest, err.Error())
	} else if err != nil {
		return err
	}
	s.setSession(c, secret)
	return seeOther(c, "/")
}

func (s site) showAccount(c echo.Context, who *auth.Session) error {
	sessions, err := s.Accounts.Sessions(ctx(c), who.Person)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, accountPage(s.frame(c, who), sessions))
}

// signOut ends the sessions that the form names, or else this one.
func (s site) signOut(c echo.Context, who *auth.Session) error {
	ids, next := c.Request().PostForm["session"], "/account"
	if len(ids) == 0 {
		ids, next = []string{who.ID}, "/login"
	}
	if err := s.Accounts.SignOut(ctx(c), who.Person, ids...); err != nil {
		return err
	}
	if next == "/login" {
		s.setSession(c, "")
	}
	return seeOther(c, next)
}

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

func (s site) accountRoutes(get, post func(path string, h echo.HandlerFunc)) {
	get("/login", s.showLogin)
	post("/login", s.signIn)
	get("/invite/:code", s.showInvitation)
	post("/invite/:code", s.acceptInvitation)
	get("/account", s.signedIn(s.showAccount))
	post("/logout", s.signedIn(s.signOut))
}

// accountWords is eventWords for what concerns an account, or "".
func accountWords(e approval.Event) string {
	switch e.Type {
	case approval.EventInvited:
		return "invited " + e.Person
	case approval.EventPasswordSet:
		return "set a password"
	case approval.EventSignedIn:
		return "signed in"
	case approval.EventSignedOut:
		return "signed out"
	}
	return ""
}
