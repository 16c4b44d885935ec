// Package actions turns an agent's arguments into plans, and plans into effects. It holds the
// contract that connectors implement, and the catalog of what the operator offers.
package actions

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assent/assent/approval"
)

// Config is a connector's own settings, a struct with yaml tags.
type Config interface {
	// Egress names where the connector could send data off this machine, or returns "".
	// It is called before Open, so it must not assume that the settings are valid.
	Egress() string
	// Open validates the settings, without changing anything or using the network.
	// It reports what is wrong with them as a *Mistake.
	Open(Site) (*Connector, error)
}

// Site is what a connector may know of the installation. Its paths are absolute.
type Site struct {
	// Dir is the config file's folder, where relative paths start.
	Dir string
	// Data is the data folder, which need not exist yet.
	Data string
}

// Mistake is a fault in the settings.
type Mistake struct {
	// Key is the path to the faulty value, such as {"smtp", "port"}.
	Key []string
	// Problem says what is wrong and how to mend it. It quotes no secret.
	Problem string
}

// Mistakef returns a Mistake at a dotted key, such as "smtp.port".
func Mistakef(key, format string, args ...any) *Mistake {
	return &Mistake{Key: strings.Split(key, "."), Problem: fmt.Sprintf(format, args...)}
}

func (m *Mistake) Error() string { return strings.Join(m.Key, ".") + ": " + m.Problem }

// Connector is a configured outside system.
type Connector struct {
	// Destination says where effects land, and is shown to approvers. When it changes, open
	// requests go stale, so it names everything that decides where, and nothing secret.
	Destination string
	// Timeout bounds one step.
	Timeout time.Duration
	// Secrets are blanked out of results and errors, in case the provider echoes them.
	Secrets    []string
	Operations map[string]Operation
}

// Op is one thing that a connector can do. Args is decoded from arguments that fit Schema. Input
// is the connector's record of what to do; it is stored as JSON, so it is part of the stored format.
//
// Errors that the agent should read are *approval.Error, in whole sentences.
type Op[Args, Input any] struct {
	// Description opens with what the operation does, for the model that chooses a tool.
	Description string
	// Schema is the JSON Schema of the arguments: a closed object.
	Schema string
	// Plan validates, resolves and describes, and changes nothing. It refuses with
	// CodeInvalidInput, CodeLimitExceeded or CodeUnavailable.
	Plan func(context.Context, Args) (Draft[Input], error)
	// Check is optional. It returns CodeStale if the target is no longer as planned, and changes nothing.
	Check func(context.Context, Input) error
	// Execute has the effect, and returns a result that encodes as a JSON object, or nil. It returns
	// CodeFailed only when it can prove that nothing happened; any other error means that nobody knows.
	// It never retries, and returns promptly once the context ends.
	Execute func(context.Context, Call[Input]) (any, error)
}

// Draft is a planned step. Between them, Blocks and Files show everything that Input will do.
type Draft[Input any] struct {
	// Summary is one short sentence without a full stop: Send "Hello" to ada@example.com
	Summary string
	// Title heads the step on the page: Email from support@example.com
	Title  string
	Blocks []approval.Block
	Files  []approval.File
	Input  Input
}

// Call is an approved step.
type Call[Input any] struct {
	// Key is unique to the request and step, and safe in a header or a file name.
	Key   string
	Input Input
	Files []approval.File
}

// Operation is an Op of any types.
type Operation interface {
	describe() (description, schema string, complete bool)
	plan(ctx context.Context, arguments json.RawMessage) (Draft[json.RawMessage], error)
	check(ctx context.Context, step approval.PlanStep) error
	execute(ctx context.Context, step approval.PlanStep, key string) (any, error)
}

func (o Op[Args, Input]) describe() (string, string, bool) {
	return o.Description, o.Schema, o.Plan != nil && o.Execute != nil
}

func (o Op[Args, Input]) plan(ctx context.Context, arguments json.RawMessage) (Draft[json.RawMessage], error) {
	var args Args
	if err := json.Unmarshal(arguments, &args); err != nil {
		return Draft[json.RawMessage]{}, approval.Errorf(approval.CodeInvalidInput, "The arguments cannot be read: %v.", err)
	}
	d, err := o.Plan(ctx, args)
	if err != nil {
		return Draft[json.RawMessage]{}, err
	}
	input, err := approval.Encode(d.Input)
	return Draft[json.RawMessage]{d.Summary, d.Title, d.Blocks, d.Files, input}, err
}

func (o Op[Args, Input]) check(ctx context.Context, step approval.PlanStep) error {
	if o.Check == nil {
		return nil
	}
	var input Input
	if err := json.Unmarshal(step.Input, &input); err != nil {
		return approval.Errorf(approval.CodeStale, "The stored plan cannot be read: %v.", err)
	}
	return o.Check(ctx, input)
}

func (o Op[Args, Input]) execute(ctx context.Context, step approval.PlanStep, key string) (any, error) {
	call := Call[Input]{Key: key, Files: step.Files}
	if err := json.Unmarshal(step.Input, &call.Input); err != nil {
		return nil, approval.Errorf(approval.CodeFailed, "The stored plan cannot be read: %v.", err)
	}
	return o.Execute(ctx, call)
}

// RemoteHost returns host unless it is this machine's loopback, for use in Config.Egress.
func RemoteHost(host string) string {
	if ip, err := netip.ParseAddr(host); strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback() {
		return ""
	}
	return host
}

// Clip shortens s to n characters for a summary or an error. A block must show it whole.
func Clip(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	return fmt.Sprintf("%.*s…", n-1, s)
}
