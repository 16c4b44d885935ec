package servertest

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// Password is what Accept sets.
const Password = "correct horse battery"

// Person is a browser without JavaScript: it keeps cookies, and submits the forms that it is shown.
type Person struct {
	T *testing.T
	// BaseURL goes before an address that starts with a slash.
	BaseURL string
	Client  *http.Client
}

// Stranger returns a browser that has not signed in.
func (s *Server) Stranger() Person {
	jar, _ := cookiejar.New(nil) // it cannot fail
	return Person{s.T, s.URL, &http.Client{Jar: jar}}
}

// Person returns a browser in which somebody under people in the config has signed in.
func (s *Server) Person(email string) Person {
	s.T.Helper()
	return s.Stranger().Accept(s.Invite(email))
}

// Accept opens an invitation, sets Password, and returns p, which is then signed in.
func (p Person) Accept(invitation string) Person {
	p.T.Helper()
	p.Open(invitation).Press("Set password and sign in", "password", Password).Is(http.StatusOK, "Inbox")
	return p
}

// Approve opens a request's page, and presses Approve.
func (p Person) Approve(prepared Reply) {
	p.T.Helper()
	p.Open(prepared.ApprovalURL).Press("Approve").Is(http.StatusOK, "Approved by")
}

// Open gets a page.
func (p Person) Open(address string) Page {
	p.T.Helper()
	return p.Send(http.MethodGet, address, nil)
}

// Send makes a request, with headers given as names and values in turn.
func (p Person) Send(method, address string, form url.Values, headers ...string) Page {
	p.T.Helper()
	if strings.HasPrefix(address, "/") {
		address = p.BaseURL + address
	}
	req, err := http.NewRequest(method, address, strings.NewReader(form.Encode()))
	must(p.T, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := p.Client.Do(req)
	must(p.T, err)
	defer resp.Body.Close()
	source, err := io.ReadAll(resp.Body)
	must(p.T, err)
	root, err := html.Parse(strings.NewReader(string(source)))
	must(p.T, err)
	return Page{p, resp.StatusCode, resp.Request.URL, resp.Header, string(source), root}
}
