package upstream

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const versionHeader = "Mcp-Protocol-Version"

// endpoint sends the SDK's HTTP requests, and notes how far each call got.
type endpoint struct {
	link   *link
	url    string
	header http.Header
	next   http.RoundTripper
}

func newEndpointLink(url string, header http.Header, next http.RoundTripper) *link {
	l := &link{end: func() string { return "" }}
	l.transport = &mcp.StreamableClientTransport{
		// The SDK puts its URL in errors, so the real one, which can hold a secret, is filled in later.
		Endpoint: "http://upstream", HTTPClient: &http.Client{Transport: &endpoint{l, url, header, next}},
		// These only resume a broken reply, and send no call again.
		MaxRetries: 2, MaxEventSize: maxMessage,
	}
	return l
}

func (e *endpoint) RoundTrip(req *http.Request) (*http.Response, error) {
	// GotConn comes after the TLS handshake, and before the first byte of the request.
	var connected atomic.Bool
	req = req.Clone(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}))
	req.Host = ""
	req.URL, _ = req.URL.Parse(e.url) // which Open has checked
	for name, values := range e.header {
		if req.Header[name] == nil {
			req.Header[name] = values
		}
	}
	if version, ok := e.link.version.Load().(string); ok && req.Header.Get(versionHeader) == "" {
		req.Header.Set(versionHeader, version)
	}

	resp, err := e.next.RoundTrip(req)
	var status int
	var refused struct{ Error *jsonrpc.Error }
	if err == nil {
		status = resp.StatusCode
	}
	// Given such a reply, the SDK would follow it, or end the session with every other call in it.
	if status >= http.StatusMultipleChoices {
		_ = json.NewDecoder(io.LimitReader(resp.Body, maxMessage)).Decode(&refused) // it need not be JSON-RPC
		resp.Body.Close()
		err = statusError(status)
	}
	if x := exchangeIn(req.Context()); x != nil && req.Method == http.MethodPost {
		if refused.Error != nil && refused.Error.Code == 0 {
			refused.Error = nil
		}
		x.notePost(connected.Load(), status, refused.Error)
	}
	if err != nil {
		return nil, transportError{err}
	}
	resp.Body = http.MaxBytesReader(nil, resp.Body, 2*maxMessage) // a stream has notifications too
	return resp, nil
}

// transportError is an error without the layers that the SDK and net/http put around it.
type transportError struct{ error }

func (e transportError) Unwrap() error { return e.error }

func statusError(code int) error {
	if code/100 == 3 {
		return errors.New("it answered with a redirect, which is not followed; put the final address in url")
	}
	return fmt.Errorf("it answered HTTP %d %s", code, http.StatusText(code))
}
