package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/actions"
)

const agentHelp = "Set ASSENT_KEY to an agent's key, and ASSENT_URL unless the server is at http://localhost:8470."

// agentSettings reads what the commands that act as an agent need.
func agentSettings() (endpoint, key string, err error) {
	// A host that does not know a ${NAME} passes it on as it is.
	if key = strings.TrimSpace(os.Getenv("ASSENT_KEY")); key == "" || strings.HasPrefix(key, "${") {
		return "", "", errors.New("set ASSENT_KEY to an agent's key, which assent key NAME makes")
	}
	base := strings.TrimRight(cmp.Or(strings.TrimSpace(os.Getenv("ASSENT_URL")), fmt.Sprintf("http://localhost:%d", defaultPort)), "/")
	if u, err := url.Parse(base); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return "", "", errors.New("ASSENT_URL must start with http:// or https://, and have no user name or query, as in http://localhost:8470")
	} else if u.Scheme == "http" && actions.RemoteHost(u.Hostname()) != "" {
		return "", "", errors.New("the key would cross the network unencrypted; start ASSENT_URL with https://")
	}
	return strings.TrimSuffix(base, "/mcp") + "/mcp", key, nil
}

// oneCallTransport connects anew for each call, so a call that got no connection provably did not
// arrive. It gives up on connecting before a host would give up on its handshake.
var oneCallTransport = &http.Transport{
	Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true,
	DialContext: (&net.Dialer{Timeout: 4 * time.Second}).DialContext, TLSHandshakeTimeout: 10 * time.Second,
}

// keyClient follows no redirect, which would take the key along.
func keyClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// agentClient calls a server's tools with an agent's key.
type agentClient struct {
	endpoint, key string
	// session is nil after a call has failed, and is then made anew.
	session *mcp.ClientSession
}

// toolReply is the part of the envelope that the command line acts on.
type toolReply struct {
	Status      string `json:"status"`
	Message     string `json:"message"`
	Token       string `json:"token"`
	ApprovalURL string `json:"approval_url"`
	Error       *struct {
		Code      string `json:"code"`
		Message   string `json:"message"`
		Retryable bool   `json:"retryable"`
	} `json:"error"`

	text string
}

func newAgentClient() (*agentClient, error) {
	endpoint, key, err := agentSettings()
	if err != nil {
		return nil, fmt.Errorf("nothing was prepared: %w", err)
	}
	return &agentClient{endpoint: endpoint, key: key}, nil
}

func (c *agentClient) call(ctx context.Context, tool string, arguments any) (reply toolReply, err error) {
	defer func() {
		if e, ok := errors.AsType[*url.Error](err); ok {
			err = fmt.Errorf("%s: %w", c.endpoint, e.Err)
		}
		if err != nil {
			c.Close()
		}
	}()
	if c.session == nil {
		c.session, err = mcp.NewClient(&mcp.Implementation{Name: "assent", Version: version()}, nil).
			Connect(ctx, &mcp.StreamableClientTransport{Endpoint: c.endpoint, HTTPClient: keyClient(c), DisableStandaloneSSE: true}, nil)
		if err != nil {
			return reply, err
		}
	}
	result, err := c.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return reply, err
	}
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			reply.text = text.Text
		}
	}
	return reply, json.Unmarshal([]byte(reply.text), &reply)
}

// RoundTrip adds the key, and keeps the server's explanation of a refusal, which the SDK drops.
func (c *agentClient) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+c.key)
	resp, err := oneCallTransport.RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("no answer; is assent serve running, and is ASSENT_URL right? (%w)", err)
	}
	if resp.StatusCode < http.StatusBadRequest || !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/plain") {
		return resp, nil
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(resp.Body, 500))
	return nil, errors.New(strings.TrimSpace(string(text)))
}

func (c *agentClient) Close() {
	if c.session != nil {
		c.session.Close()
		c.session = nil
	}
}
