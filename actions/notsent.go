package actions

import (
	"context"
	"net/http/httptrace"
	"sync/atomic"
)

// TraceConnection returns a context for one HTTP request, and a function that reports whether the
// request got a connection. If the request failed without one, then provably nothing was sent, and
// Execute may return CodeFailed. If it failed with one, the other side may have acted.
//
// The proof holds only if the request goes through an http.Transport, since other transports need not report connections.
func TraceConnection(ctx context.Context) (traced context.Context, connected func() bool) {
	var got atomic.Bool
	// GotConn comes after the TLS handshake, and before the first byte of the request.
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { got.Store(true) }}
	return httptrace.WithClientTrace(ctx, trace), got.Load
}
