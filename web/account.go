package web

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/web/auth"
)

func (s site) cookieName() string {
	if s.secure() {
		return "__Host-assent" // which a sibling domain cannot set
	}
	// Cookies ignore ports, and two servers on localhost should not sign each other out.
	return "assent" + s.URL.Port()
}

// setCookie stores a secret in the browser, or with "" removes it.
func (s site) setCookie(c echo.Context, suffix, secret string, life time.Duration) {
	cookie := &http.Cookie{
		Name: s.cookieName() + suffix, Value: secret, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: s.secure(), SameSite: http.SameSiteLaxMode, // Lax, so that a link in a chat opens signed in
	}
	if secret == "" {
		cookie.MaxAge = -1
	}
	c.SetCookie(cookie)
}

func (s site) cookie(c echo.Context, suffix string) string {
	if cookie, err := c.Cookie(s.cookieName() + suffix); err == nil {
		return cookie.Value
	}
	return ""
}

func (s site) setSession(c echo.Context, secret string) { s.setCookie(c, "", secret, auth.SessionLife) }

func (s site) session(c echo.Context) (*auth.Session, error) {
	secret := s.cookie(c, "")
	if secret == "" {
		return nil, auth.ErrNoSession
	}
	who, err := s.Accounts.Session(ctx(c), secret)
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
			return render(c, http.StatusUnauthorized, loginPage(f, s.Accounts.Ways(), "", returnPath(pageOf(r.URL.Path))))
		case r.URL.RequestURI() == "/":
			return seeOther(c, "/login")
		default:
			return seeOther(c, "/login?next="+url.QueryEscape(r.URL.RequestURI()))
		}
	}
}

var ownPage = regexp.MustCompile(`^/(r/|log\b|review\b|account\b|admin$|\?)[\w/.?&=%+-]*$`)

// returnPath is where to go after signing in: one of our own pages, never another site.
func returnPath(next string) string {
	if len(next) <= 1024 && ownPage.MatchString(next) { // it has to fit in a cookie
		return next
	}
	return "/"
}

func (s site) showLogin(c echo.Context) error {
	next := returnPath(c.QueryParam("next"))
	if _, err := s.session(c); err == nil {
		return seeOther(c, next)
	}
	return render(c, http.StatusOK, loginPage(s.frame(c, nil), s.Accounts.Ways(), "", next))
}

func (s site) signIn(c echo.Context) error {
	secret, err := s.Accounts.SignIn(ctx(c), field(c, "email"), field(c, "password"), device(c))
	return s.signedInOrNot(c, secret, field(c, "next"), err)
}

// signedInOrNot answers a try at signing in, by whichever way.
func (s site) signedInOrNot(c echo.Context, secret, next string, refusal error) error {
	if next = returnPath(next); refusal == nil {
		s.setSession(c, secret)
		return seeOther(c, next)
	}
	f, status := s.refused(c, nil, refusal)
	return render(c, status, loginPage(f, s.Accounts.Ways(), field(c, "email"), next))
}

// refused returns the frame and status of a page that shows a refusal, if there is one.
func (s site) refused(c echo.Context, who *auth.Session, refusal error) (f frame, status int) {
	if f = s.frame(c, who); refusal == nil {
		return f, http.StatusOK
	}
	status, f.Notice = s.explain(c, refusal)
	if errors.Is(refusal, auth.ErrWrongPassword) {
		status = http.StatusUnauthorized
	} else if errors.Is(refusal, auth.ErrThrottled) {
		status = http.StatusTooManyRequests
		c.Response().Header().Set("Retry-After", "60")
	}
	return f, status
}

func (s site) showInvitation(c echo.Context) error { return s.renderInvitation(c, nil) }

func (s site) renderInvitation(c echo.Context, refusal error) error {
	invitation, err := s.Accounts.Invited(ctx(c), c.Param("code"))
	if err != nil {
		return err
	}
	f, status := s.refused(c, nil, refusal)
	return render(c, status, invitationPage(f, invitation, "/invite/"+c.Param("code")))
}

func (s site) acceptInvitation(c echo.Context) error {
	secret, err := s.Accounts.Accept(ctx(c), c.Param("code"), field(c, "password"), device(c))
	return s.acceptedOrNot(c, secret, err)
}

func (s site) acceptedOrNot(c echo.Context, secret string, refusal error) error {
	if refusal != nil {
		return s.renderInvitation(c, refusal)
	}
	s.setSession(c, secret)
	return seeOther(c, "/")
}

func (s site) showAccount(c echo.Context, who *auth.Session) error {
	return s.renderAccount(c, who, c.QueryParam("next"), nil)
}

// renderAccount takes the page to go to once a passkey has been added.
func (s site) renderAccount(c echo.Context, who *auth.Session, next string, refusal error) error {
	account, err := s.Accounts.Account(ctx(c), who.Person)
	if err != nil {
		return err
	}
	f, status := s.refused(c, who, refusal)
	return render(c, status, accountPage(f, account, s.Accounts.Ways(), afterChange(next)))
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

func (s site) accountRoutes(get, post func(path string, h echo.HandlerFunc)) {
	get("/login", s.showLogin)
	post("/login", s.signIn)
	get("/invite/:code", s.showInvitation)
	post("/invite/:code", s.acceptInvitation)
	get("/account", s.signedIn(s.showAccount))
	post("/logout", s.signedIn(s.signOut))
	s.passkeyRoutes(post)
	s.providerRoutes(get, post)
}
