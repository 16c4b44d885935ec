package tools

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/approval"
)

const (
	actionsURI = "assent://actions"
	actionURI  = actionsURI + "/{name}"

	// maxListed bounds each list in a resource or a prompt. Its cursor goes on in list_requests.
	maxListed = 20
)

type resource struct {
	// uri may end in one {variable}, whose value read is given.
	uri, name, title, description string
	read                          func(ctx context.Context, a *agentServer, value string) (any, error)
}

var resources = []resource{
	{
		actionsURI, "actions", "Actions", "The actions that you may prepare, each with its tool.",
		func(_ context.Context, a *agentServer, _ string) (any, error) { return a.actionIndex(), nil },
	},
	{
		actionURI, "action", "An action", "One action's arguments, and who would have to approve it.",
		func(ctx context.Context, a *agentServer, name string) (any, error) { return a.action(ctx, name) },
	},
	{
		"assent://requests/{id}", "request", "A request", "One of your requests: its state, decision, steps, result and history.",
		func(ctx context.Context, a *agentServer, id string) (any, error) {
			return a.get(ctx, getArgs{RequestID: id, Detail: "full"})
		},
	},
	{
		"assent://pending", "pending", "Pending requests", "Your newest requests that still wait: for a decision, for your confirm, for a result, or to be settled.",
		func(ctx context.Context, a *agentServer, _ string) (any, error) {
			return a.listEach(ctx, waitingStates...)
		},
	},
	{
		"assent://stats", "stats", "Request counts", "How many requests you have made, by status and by action.",
		func(ctx context.Context, a *agentServer, _ string) (any, error) { return a.stats(ctx) },
	},
}

func (a *agentServer) addResources(server *mcp.Server) {
	const mimeType = "application/json"
	for _, r := range resources {
		prefix, _, isTemplate := strings.Cut(r.uri, "{")
		handle := func(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			var text json.RawMessage
			err := a.withProtocolError(func() error {
				content, err := r.read(ctx, a, strings.TrimPrefix(req.Params.URI, prefix))
				if err == nil {
					text, err = approval.Encode(content)
				} else if approval.CodeOf(err) == approval.CodeNotFound {
					err = mcp.ResourceNotFoundError(req.Params.URI)
				}
				return err
			})
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: string(text)}}}, err
		}
		if isTemplate {
			server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: r.uri, Name: r.name, Title: r.title, Description: r.description, MIMEType: mimeType}, handle)
		} else {
			server.AddResource(&mcp.Resource{URI: r.uri, Name: r.name, Title: r.title, Description: r.description, MIMEType: mimeType}, handle)
		}
	}
}

type actionIndex struct {
	Actions []actionEntry `json:"actions"`
}

type actionEntry struct {
	Name        string `json:"name"`
	Tool        string `json:"tool"`
	Description string `json:"description"`
	// The index leaves these out.
	InputSchema json.RawMessage `json:"input_schema,omitempty"`
	Permission  permission      `json:"permission,omitzero"`
}

func (a *agentServer) actionIndex() actionIndex {
	index := actionIndex{Actions: []actionEntry{}}
	for _, action := range a.Catalog.Actions() {
		if a.offers(action.Name) {
			index.Actions = append(index.Actions, actionEntry{Name: action.Name, Tool: preparePrefix + action.Name, Description: action.Description})
		}
	}
	return index
}

// action returns one action's entry. An action that the agent may not use is reported as not found.
func (a *agentServer) action(ctx context.Context, name string) (actionEntry, error) {
	for _, action := range a.Catalog.Actions() {
		if action.Name == name && a.offers(name) {
			p, err := a.permission(ctx, name, nil)
			return actionEntry{name, preparePrefix + name, action.Description, action.Schema.Source, p}, err
		}
	}
	return actionEntry{}, approval.Errorf(approval.CodeNotFound, "You have no action %.60q.", name)
}

// waitingStates lists the states in which a request still waits. They are in the order in which requests move, so
// one that moves while the states are being listed can appear twice, but is never missed.
var waitingStates = []approval.State{approval.Pending, approval.Approved, approval.Running, approval.Unknown}

func (a *agentServer) listEach(ctx context.Context, states ...approval.State) (byState map[approval.State]listing, err error) {
	byState = map[approval.State]listing{}
	for _, state := range states {
		if byState[state], err = a.list(ctx, listArgs{Status: state, Limit: maxListed}); err != nil {
			return nil, err
		}
	}
	return byState, nil
}

type stats struct {
	Total    int                    `json:"total"`
	ByState  map[approval.State]int `json:"by_status"`
	ByAction map[string]int         `json:"by_action"`
}

func (a *agentServer) stats(ctx context.Context) (stats, error) {
	t, err := a.Service.Tally(ctx, a.agent, a.offered)
	return stats(t), err
}
