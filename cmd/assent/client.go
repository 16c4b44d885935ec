package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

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
	key := strings.TrimSpace(os.Getenv("ASSENT_KEY"))
	if key == "" {
		return nil, errors.New("nothing was prepared: set ASSENT_KEY to an agent's key, which assent key NAME makes")
	}
	base := strings.TrimRight(cmp.Or(os.Getenv("ASSENT_URL"), fmt.Sprintf("http://localhost:%d", defaultPort)), "/")
	if !strings.HasPrefix(base, "http://") && !strings.HasPrefix(base, "https://") {
		return nil, errors.New("nothing was prepared: ASSENT_URL must start with http:// or https://")
	}
	return &agentClient{endpoint: strings.TrimSuffix(base, "/mcp") + "/mcp", key: key}, nil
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
		// A redirect would take the key along.
		client := &http.Client{Transport: c, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		c.session, err = mcp.NewClient(&mcp.Implementation{Name: "assent", Version: version()}, nil).
			Connect(ctx, &mcp.StreamableClientTransport{Endpoint: c.endpoint, HTTPClient: client, DisableStandaloneSSE: true}, nil)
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
	resp, err := http.DefaultTransport.RoundTrip(req)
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
