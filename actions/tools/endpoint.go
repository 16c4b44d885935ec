package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/assent/assent/approval"
)

const (
	maxCall = 16 << 20
	// maxPeek is larger than any confirm or cancellation, and spares other calls a second parse.
	maxPeek = 64 << 10
)

// NewHandler returns the MCP endpoint. Checking Host and Origin is left to whoever mounts it.
func NewHandler(c Config) http.Handler {
	byKeyHash := map[string]*endpoint{}
	for name, a := range c.Agents {
		byKeyHash[a.KeySHA256] = &endpoint{sdk: mcp.NewStreamableHTTPHandler(currentServer(c, a.Agent(name)),
			&mcp.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: maxCall})}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		key = strings.TrimSpace(key)
		if e, known := byKeyHash[KeyHash(key)]; known && key != "" && strings.EqualFold(scheme, "Bearer") {
			e.serve(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer realm="assent"`)
		http.Error(w, "Nothing was done: send a valid agent key as Authorization: Bearer KEY. The operator makes one with: assent key NAME", http.StatusUnauthorized)
	})
}

// currentServer makes the agent's server anew when the catalog has changed. A call keeps the one that it began on.
func currentServer(c Config, agent approval.Agent) func(*http.Request) *mcp.Server {
	var mu sync.Mutex
	var server *mcp.Server
	var made int
	return func(*http.Request) *mcp.Server {
		mu.Lock()
		defer mu.Unlock()
		if version := c.Catalog.Version(); server == nil || version != made {
			server, made = (&desk{Config: c, agent: agent}).newServer(), version
		}
		return server
	}
}

// endpoint is one agent's. It notices when a caller gives up, which a stateless SDK server does not:
// some hang up, and some send a cancellation on another connection.
type endpoint struct {
	sdk      http.Handler
	confirms sync.Map // *context.CancelFunc -> the call's JSON-RPC id
}

// callerKey carries a context that ends when the caller gives up past the SDK, which drops cancellation.
type callerKey struct{}

type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name      string          `json:"name"`
		RequestID json.RawMessage `json:"requestId"`
	} `json:"params"`
}

func (e *endpoint) serve(w http.ResponseWriter, r *http.Request) {
	body, ok := readCall(w, r)
	if !ok {
		return
	}
	caller, giveUp := context.WithCancel(r.Context())
	defer giveUp()
	var m message
	if len(body) <= maxPeek {
		_ = json.Unmarshal(body, &m) // the SDK says what is wrong with it
	}
	if m.Params.Name == confirmName {
		e.confirms.Store(&giveUp, string(m.ID))
		defer e.confirms.Delete(&giveUp)
	} else if m.Method == "notifications/cancelled" {
		// Two clients with one key can use the same id. The other's confirm then only returns early.
		for cancel, id := range e.confirms.Range {
			if id == string(m.Params.RequestID) {
				(*cancel.(*context.CancelFunc))()
			}
		}
	}
	r = r.WithContext(context.WithValue(r.Context(), callerKey{}, caller))
	r.Body = io.NopCloser(bytes.NewReader(body))
	e.sdk.ServeHTTP(w, r)
}

func readCall(w http.ResponseWriter, r *http.Request) (body []byte, ok bool) {
	var err error = &http.MaxBytesError{}
	if r.ContentLength <= maxCall {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxCall))
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		http.Error(w, "Nothing was done: the call is larger than the limit of 16 MiB.", http.StatusRequestEntityTooLarge)
	case err != nil:
		http.Error(w, "Nothing was done: the call did not arrive whole.", http.StatusBadRequest)
	case bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")):
		http.Error(w, "Nothing was done: send one JSON-RPC message at a time, not a batch.", http.StatusBadRequest)
	default:
		return body, true
	}
	return nil, false
}
