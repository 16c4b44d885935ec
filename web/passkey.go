package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/web/auth"
)

var passkeyScriptURL = staticURL("passkey.js")

func (s site) passkeyRoutes(post func(path string, h echo.HandlerFunc)) {
	post("/invite/:code/passkey/options", s.askToJoin)
	post("/invite/:code/passkey", s.acceptWithPasskey)
	post("/account/passkeys/options", s.signedIn(s.askToChange))
	post("/account/passkeys/new", s.signedIn(s.allowPasskey))
	post("/account/passkeys", s.signedIn(s.addPasskey))
	post("/account/passkeys/rename", s.signedIn(s.renamePasskey))
	post("/account/passkeys/remove", s.signedIn(s.removePasskey))
	post("/r/:id/passkey/options", s.signedIn(s.askToApprove))
	post("/r/:id/passkey", s.signedIn(s.approveWithPasskey))
}

// sendOptions answers passkey.js with WebAuthn options, or with an error message.
func (s site) sendOptions(c echo.Context, options auth.Options, err error) error {
	if err == nil {
		return c.JSONBlob(http.StatusOK, options)
	}
	status, message := s.describeError(c, err)
	return c.JSON(status, map[string]string{"error": message})
}

func (s site) askToSignIn(c echo.Context) error {
	options, err := s.Accounts.AskToSignIn(ctx(c))
	return s.sendOptions(c, options, err)
}

func (s site) signInWithPasskey(c echo.Context) error {
	secret, err := s.Accounts.SignInWithPasskey(ctx(c), field(c, "answer"), device(c))
	return s.finishSignIn(c, secret, field(c, "next"), err)
}

func (s site) askToJoin(c echo.Context) error {
	options, err := s.Accounts.AskToJoin(ctx(c), c.Param("code"))
	return s.sendOptions(c, options, err)
}

func (s site) acceptWithPasskey(c echo.Context) error {
	secret, err := s.Accounts.AcceptWithPasskey(ctx(c), c.Param("code"), device(c).Browser, field(c, "answer"), s.invitee(c))
	return s.finishInvitation(c, secret, err)
}

func (s site) askToChange(c echo.Context, who *auth.Session) error {
	options, err := s.Accounts.AskToChange(ctx(c), *who, field(c, "passkey"))
	return s.sendOptions(c, options, err)
}

func (s site) allowPasskey(c echo.Context, who *auth.Session) (err error) {
	var options auth.Options
	if c.Request().PostForm.Has("password") {
		options, err = s.Accounts.AllowByPassword(ctx(c), *who, field(c, "password"), device(c))
	} else {
		options, err = s.Accounts.AllowByPasskey(ctx(c), *who, field(c, "answer"))
	}
	if err != nil {
		return s.renderAccount(c, who, field(c, "next"), err)
	}
	return render(c, http.StatusOK, newPasskeyPage(s.frame(c, who), options, device(c).Browser, field(c, "next")))
}

func (s site) addPasskey(c echo.Context, who *auth.Session) error {
	return s.finishAccountChange(c, who, s.Accounts.AddPasskey(ctx(c), *who, field(c, "name"), field(c, "answer")))
}

func (s site) renamePasskey(c echo.Context, who *auth.Session) error {
	return s.finishAccountChange(c, who, s.Accounts.RenamePasskey(ctx(c), *who, field(c, "passkey"), field(c, "name")))
}

func (s site) removePasskey(c echo.Context, who *auth.Session) error {
	return s.finishAccountChange(c, who, s.Accounts.RemovePasskey(ctx(c), *who, field(c, "passkey"), field(c, "answer")))
}

// finishAccountChange answers a change to the account, which was made unless there is a refusal.
func (s site) finishAccountChange(c echo.Context, who *auth.Session, refusal error) error {
	if refusal != nil {
		return s.renderAccount(c, who, field(c, "next"), refusal)
	}
	return seeOther(c, accountReturnPath(field(c, "next")))
}

// accountReturnPath returns where to go after a change to the account: next if it is one of our pages, or
// else the account page.
func accountReturnPath(next string) string {
	if returnPath(next) == "/" {
		return "/account"
	}
	return next
}

func (s site) askToApprove(c echo.Context, who *auth.Session) error {
	if _, err := s.Service.Peek(ctx(c), who.Person, c.Param("id")); err != nil {
		return s.sendOptions(c, nil, err)
	}
	// The digest is the one that the page shows, which need not be today's.
	options, err := s.Accounts.AskToApprove(ctx(c), *who, c.Param("id"), field(c, "digest"))
	return s.sendOptions(c, options, err)
}

func (s site) approveWithPasskey(c echo.Context, who *auth.Session) error {
	id, digest, reason := c.Param("id"), field(c, "digest"), typedReason(c)
	signed, refusal := s.Accounts.SignApproval(ctx(c), *who, id, digest, field(c, "answer"))
	if refusal == nil {
		refusal = s.Service.ApproveAsSeen(ctx(c), signed, id, digest, reason, seenField(c))
	}
	return s.finishDecision(c, who, id, reason, refusal)
}
