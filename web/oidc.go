package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/web/auth"
)

var callbackScriptURL = staticURL("arrive.js")

const ticketCookie = "-oidc"

func (s site) oidcRoutes(get, post func(path string, h echo.HandlerFunc)) {
	post("/invite/:code/oidc", func(c echo.Context) error {
		if _, err := s.Accounts.Invited(ctx(c), c.Param("code")); err != nil {
			return err
		}
		return s.startOIDC(c, nil, auth.Errand{Next: "/", Invitation: c.Param("code")})
	})
	post("/account/passkeys/oidc", s.signedIn(func(c echo.Context, who *auth.Session) error {
		return s.startOIDC(c, who, auth.Errand{Next: accountReturnPath(field(c, "next")), Session: who.ID})
	}))
	get(auth.CallbackPath, s.showOIDCCallback)
}

func (s site) signInWithProvider(c echo.Context) error {
	return s.startOIDC(c, nil, auth.Errand{Next: returnPath(field(c, "next"))})
}

// startOIDC sends the browser to the sign-in provider.
func (s site) startOIDC(c echo.Context, who *auth.Session, errand auth.Errand) error {
	address, ticket, err := s.Accounts.Depart(ctx(c), errand)
	switch {
	case err != nil && who != nil:
		return s.renderAccount(c, who, errand.Next, err)
	case err != nil && errand.Invitation != "":
		return s.finishInvitation(c, "", err)
	case err != nil:
		return s.finishSignIn(c, "", errand.Next, err)
	}
	s.setCookie(c, ticketCookie, ticket, auth.ChallengeLife)
	// Not a redirect, which the policy's form-action forbids to leave the site.
	c.Response().Header().Set("Refresh", "0; url="+address)
	return render(c, http.StatusOK, oidcRedirectPage(s.frame(c, who), s.Accounts.Ways().Provider, address))
}

// showOIDCCallback answers the provider's redirect with a form that posts to finishOIDC, since a GET changes nothing.
func (s site) showOIDCCallback(c echo.Context) error {
	if s.Accounts.Ways().Provider == "" {
		return echo.ErrNotFound
	}
	return render(c, http.StatusOK, oidcCallbackPage(s.frame(c, nil), c.QueryParams()))
}

// finishOIDC completes a sign-in at the provider.
func (s site) finishOIDC(c echo.Context) error {
	who, _ := s.session(c) // without one, Arrive refuses whatever needs it
	arrival, err := s.Accounts.Arrive(ctx(c), s.cookie(c, ticketCookie), c.Request().PostForm, who, device(c))
	if arrival.Next != "" { // a stray reply does not spoil a sign-in that is under way
		s.setCookie(c, ticketCookie, "", 0)
	}
	switch {
	case err != nil && who != nil:
		// What the provider said may have ended the session.
		who, _ = s.session(c)
		if who != nil {
			return s.renderAccount(c, who, arrival.Next, err)
		}
	case arrival.Options != nil:
		return render(c, http.StatusOK, newPasskeyPage(s.frame(c, who), arrival.Options, device(c).Browser, arrival.Next))
	}
	return s.finishSignIn(c, arrival.Secret, arrival.Next, err)
}
