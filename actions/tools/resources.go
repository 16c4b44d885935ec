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
	read                          func(ctx context.Context, d *desk, value string) (any, error)
}

var resources = []resource{
	{
		actionsURI, "actions", "Actions", "The actions that you may prepare, each with its tool.",
		func(_ context.Context, d *desk, _ string) (any, error) { return d.actionIndex(), nil },
	},
	{
		actionURI, "action", "An action", "One action's arguments, and who would have to approve it.",
		func(ctx context.Context, d *desk, name string) (any, error) { return d.action(ctx, name) },
	},
	{
		"assent://requests/{id}", "request", "A request", "One of your requests: its state, decision, steps, result and history.",
		func(ctx context.Context, d *desk, id string) (any, error) {
			return d.get(ctx, getArgs{RequestID: id, Detail: "full"})
		},
	},
	{
		"assent://pending", "pending", "Pending requests", "Your newest requests that still wait: for a decision, for your confirm, for a result, or to be settled.",
		func(ctx context.Context, d *desk, _ string) (any, error) { return d.listEach(ctx, waiting...) },
	},
	{
		"assent://stats", "stats", "Request counts", "How many requests you have made, by status and by action.",
		func(ctx context.Context, d *desk, _ string) (any, error) { return d.stats(ctx) },
	},
}

func (d *desk) addResources(server *mcp.Server) {
	const mimeType = "application/json"
	for _, r := range resources {
		prefix, _, isTemplate := strings.Cut(r.uri, "{")
		handle := func(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			var text json.RawMessage
			err := d.attempt(func() error {
				content, err := r.read(ctx, d, strings.TrimPrefix(req.Params.URI, prefix))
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

func (d *desk) actionIndex() actionIndex {
	index := actionIndex{Actions: []actionEntry{}}
	for _, a := range d.Catalog.Actions() {
		if d.offers(a.Name) {
			index.Actions = append(index.Actions, actionEntry{Name: a.Name, Tool: preparePrefix + a.Name, Description: a.Description})
		}
	}
	return index
}

// action treats one that the agent may not use as one that does not exist.
func (d *desk) action(ctx context.Context, name string) (actionEntry, error) {
	for _, a := range d.Catalog.Actions() {
		if a.Name == name && d.offers(name) {
			p, err := d.permission(ctx, name, nil)
			return actionEntry{name, preparePrefix + name, a.Description, a.Schema.Source, p}, err
		}
	}
	return actionEntry{}, approval.Errorf(approval.CodeNotFound, "You have no action %.60q.", name)
}

// waiting is in the order in which requests move, so one that moves while the states are being
// listed can appear twice, but is never missed.
var waiting = []approval.State{approval.Pending, approval.Approved, approval.Running, approval.Unknown}

func (d *desk) listEach(ctx context.Context, states ...approval.State) (byState map[approval.State]listing, err error) {
	byState = map[approval.State]listing{}
	for _, state := range states {
		if byState[state], err = d.list(ctx, listArgs{Status: state, Limit: maxListed}); err != nil {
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

func (d *desk) stats(ctx context.Context) (stats, error) {
	t, err := d.Service.Tally(ctx, d.agent, d.offered)
	return stats(t), err
}
