package tools

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/sync/semaphore"

	"github.com/assent/assent/approval"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// door finds out who is calling.
type door struct {
	Config
	// byKeyHash and byClient have the name of each key's agent, and of each OAuth client's.
	byKeyHash, byClient map[string]string
	// endpoints has the latest of each agent with a key, by name.
	endpoints sync.Map
	confirms  sync.Map
	callers   callers
	// bodyBytes bounds the bodies of large calls, by agent.
	bodyBytes map[string]*semaphore.Weighted
}

// NewHandler returns the MCP endpoint, which also answers for its protected-resource metadata
// (RFC 9728). Checking Host and Origin is left to whoever mounts it.
func NewHandler(c Config) http.Handler {
	d := &door{Config: c, byKeyHash: map[string]string{}, byClient: map[string]string{}, bodyBytes: map[string]*semaphore.Weighted{}}
	for name, a := range c.Agents {
		d.bodyBytes[name] = semaphore.NewWeighted(maxAgentBodies)
		for _, client := range a.ClientIDs {
			d.byClient[client] = name
		}
		if a.KeySHA256 != "" {
			d.byKeyHash[a.KeySHA256] = name
		}
	}
	return d
}

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if credential = strings.TrimSpace(credential); !strings.EqualFold(scheme, "Bearer") {
		credential = ""
	}
	switch name := d.byKeyHash[KeyHash(credential)]; {
	case strings.HasPrefix(r.URL.Path, metadataPath):
		d.serveMetadata(w, r)
	case name != "" && credential != "":
		d.serveKey(w, r, name)
	case d.Issuer == nil:
		w.Header().Set("WWW-Authenticate", `Bearer realm="assent"`)
		http.Error(w, "Nothing was done: send a valid agent key as Authorization: Bearer KEY. The operator makes one with: assent key NAME", http.StatusUnauthorized)
	case credential == "":
		d.challenge(w, "", "Sign in with "+d.Issuer.Issuer+", or send an agent key as Authorization: Bearer KEY.")
	default:
		d.serveUser(w, r, credential)
	}
}

func (d *door) serveMetadata(w http.ResponseWriter, r *http.Request) {
	if d.Issuer == nil {
		http.Error(w, "This server takes agent keys only.", http.StatusNotFound)
		return
	}
	auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource: d.URL + "/mcp", ResourceName: "Assent", AuthorizationServers: []string{d.Issuer.Issuer},
		ScopesSupported: d.Issuer.Scopes, BearerMethodsSupported: []string{"header"},
	}).ServeHTTP(w, r)
}

// serveKey looks up the user's groups for each call, since their next sign-in can change them.
func (d *door) serveKey(w http.ResponseWriter, r *http.Request, name string) {
	agent := d.Agents[name].Agent(name)
	if agent.User != "" && d.Groups != nil {
		groups, err := d.Groups.Known(r.Context(), agent.User)
		if err != nil {
			d.Logger.Error("cannot read a user's groups", "agent", name, "error", err)
			unavailable(w, "Assent cannot read its store; its log has the cause. Try again shortly.")
			return
		}
		agent = d.Agents[name].Agent(name, groups...)
	}
	latest, _ := d.endpoints.Load(name)
	e, ok := latest.(*endpoint)
	if !ok || !slices.Equal(e.agent.Groups, agent.Groups) {
		e = newEndpoint(d.Config, agent, &d.confirms)
		d.endpoints.Store(name, e)
	}
	d.admit(w, r, e)
}

func unavailable(w http.ResponseWriter, reason string) {
	w.Header().Set("Retry-After", "5")
	http.Error(w, "Nothing was done. "+reason, http.StatusServiceUnavailable)
}

// serveUser answers 401 only if a new token could help, since hosts then drop the one that they have.
func (d *door) serveUser(w http.ResponseWriter, r *http.Request, token string) {
	switch agent, err := d.agentOf(r.Context(), token); {
	case err == nil:
		// An endpoint for this call alone, so that none holds a token or can be taken for another user's.
		d.admit(w, r, newEndpoint(d.Config, agent, &d.confirms))
	case approval.CodeOf(err) == approval.CodeUnavailable:
		unavailable(w, err.Error()+" Keep the token, and try again shortly.")
	case approval.CodeOf(err) == approval.CodeForbidden:
		http.Error(w, "Nothing was done. "+err.Error()+" Tell the operator.", http.StatusForbidden)
	default:
		d.challenge(w, `, error="invalid_token"`, err.Error())
	}
}

func (d *door) agentOf(ctx context.Context, token string) (approval.Agent, error) {
	user, err := d.Issuer.Verify(ctx, token)
	if err != nil {
		return approval.Agent{}, err
	}
	name := cmp.Or(d.byClient[user.Client], d.byClient["*"])
	if name == "" {
		return approval.Agent{}, approval.Errorf(approval.CodeForbidden, "No agent has the client %.200q among its client_ids.", user.Client)
	}
	agent := d.Agents[name].Agent(name, d.Groups.Claimed(user.Email, user.Groups)...)
	agent.User, agent.Subject, agent.Token = user.Email, user.Subject, &user.Token
	return agent, nil
}

func (d *door) challenge(w http.ResponseWriter, more, reason string) {
	if len(d.Issuer.Scopes) > 0 {
		more += fmt.Sprintf(", scope=%q", strings.Join(d.Issuer.Scopes, " "))
	}
	w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="assent", resource_metadata=%q%s`, d.URL+metadataPath+"/mcp", more))
	http.Error(w, "Nothing was done. "+reason, http.StatusUnauthorized)
}
