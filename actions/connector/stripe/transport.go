package stripe

import (
	"errors"
	"net/http"

	"github.com/assent/assent/actions"
)

var errRedirect = errors.New("redirected")

// newHTTPClient returns a client that never repeats a request, as net/http would on a reused
// connection, over HTTP/2 or after a redirect. It uses no proxy.
func newHTTPClient() *http.Client {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Client{
		Transport:     transport{&http.Transport{Protocols: &protocols, DisableKeepAlives: true}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return errRedirect },
	}
}

// notSentError is the error of a request that provably never left.
type notSentError struct{ error }

// transport wraps the error of a request that got no connection in a notSentError.
type transport struct{ next http.RoundTripper }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, connected := actions.TraceConnection(r.Context())
	resp, err := t.next.RoundTrip(r.WithContext(ctx))
	if err != nil && !connected() {
		return nil, notSentError{err}
	}
	return resp, err
}
