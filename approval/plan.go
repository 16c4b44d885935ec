package approval

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"
)

// Plan is the frozen description of what a request will do. People see it, votes name its
// digest, and connectors receive nothing else.
type Plan struct {
	Action string `json:"action"`
	// Definition identifies how the action was configured. If it changes, the plan is stale.
	Definition  string          `json:"definition"`
	Summary     string          `json:"summary"`
	Requirement Requirement     `json:"requirement"`
	Steps       []PlanStep      `json:"steps"`
	Arguments   json.RawMessage `json:"arguments"`
}

// Requirement is what it takes to approve a request.
type Requirement struct {
	// Approvals is how many people must approve. Anything below 1 counts as 1.
	Approvals int `json:"approvals"`
}

// PlanStep is one effect.
type PlanStep struct {
	Name  string `json:"name"`
	Uses  string `json:"uses"`
	Title string `json:"title"`
	// Destination is where the effect lands: a host, a folder, an account.
	Destination string        `json:"destination"`
	Timeout     time.Duration `json:"timeout_ns"`
	Blocks      []Block       `json:"blocks,omitempty"`
	// Files are what the step sends along. The approver downloads these very bytes.
	Files []File `json:"files,omitempty"`
	// Input is the connector's own record of what to do.
	Input json.RawMessage `json:"input"`
}

// BlockKind says how a Block is shown.
type BlockKind string

const (
	FactsBlock   BlockKind = "facts"   // Items, as labelled one-line values
	ListBlock    BlockKind = "list"    // Items, as rows of a name (Label) and a remark (Value)
	TextBlock    BlockKind = "text"    // Text, as prose
	CodeBlock    BlockKind = "code"    // Text, in a fixed-width font
	HTMLBlock    BlockKind = "html"    // Text, as an inert preview and as source
	WarningBlock BlockKind = "warning" // Text, ahead of everything else
)

// Block is a piece of a step's description that a page can show without knowing the connector.
type Block struct {
	Kind  BlockKind `json:"kind"`
	Label string    `json:"label,omitempty"`
	Text  string    `json:"text,omitempty"`
	Items []Item    `json:"items,omitempty"`
}

// Item is one row of a Block.
type Item struct {
	Label string `json:"label"`
	Value string `json:"value,omitempty"`
}

// File is an attachment, frozen in the plan.
type File struct {
	Name        string `json:"name"`
	ContentType string `json:"content_type"`
	Data        []byte `json:"data"`
}

// Intent is what an agent asked for, validated.
type Intent struct {
	Action string
	// Arguments are canonical: equal values have equal bytes.
	Arguments json.RawMessage
	Note      string
	RepeatOf  string
}

// Actions is the outside world, as the Service sees it.
type Actions interface {
	// Parse validates an agent's arguments without looking at the world.
	Parse(action string, arguments []byte) (Intent, error)
	// Plan resolves and describes an intent. It changes nothing.
	Plan(ctx context.Context, intent Intent) (*Plan, error)
	// Check compares the steps from index first on with the world, and changes nothing.
	// A difference is CodeStale.
	Check(ctx context.Context, plan *Plan, first int) error
	// Execute performs one step, and may return a result along with an error. Only CodeFailed
	// means that nothing happened; any other error leaves the outcome unknown.
	Execute(ctx context.Context, step PlanStep, key string) (json.RawMessage, error)
}

// Encode returns v as compact JSON, leaving <, > and & readable. It keeps the bytes of a
// json.RawMessage that it made itself, which digests rely on.
func Encode(v any) (json.RawMessage, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
