package actions

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/assent/assent/approval"
)

// ConnectorConfig is one entry under "connectors".
type ConnectorConfig struct {
	Type string `yaml:"type"`
	// Enabled is true if unset.
	Enabled *bool `yaml:"enabled"`
	// Egress is the operator's consent to sending data off this machine.
	Egress bool `yaml:"egress"`
	// AsUser makes the connector call with the rights of the agent's user.
	AsUser *Delegation `yaml:"as_user"`
	// Concurrency bounds how many of its steps run at once.
	Concurrency *int `yaml:"concurrency"`
	// SucceededIf and FailedIf are conditions on the reply to a step, which replace the connector's own tests.
	SucceededIf *string `yaml:"succeeded_if"`
	FailedIf    *string `yaml:"failed_if"`
	// Settings are the entry's other keys.
	Settings Config `yaml:"-"`
	// Secrets are the values that the environment supplied to them.
	Secrets []string `yaml:"-"`
}

// Off says why the connector must not be used, or returns "".
func (c ConnectorConfig) Off() string { return c.Bars(cmp.Or(c.Settings.Egress(), c.AsUser.egress())) }

// Bars is Off for anything that sends to a place named as by Config.Egress. Egress consent is enforced here alone.
func (c ConnectorConfig) Bars(to string) string {
	if c.Enabled != nil && !*c.Enabled {
		return "it has enabled: false"
	}
	if to != "" && !c.Egress {
		return fmt.Sprintf("it can send data to %s; add egress: true to allow that", to)
	}
	return ""
}

// Catalog is what the operator offers. It implements approval.Actions.
type Catalog struct {
	// AccountKey is the installation's secret for hashing each Connector.Account. Set it before use.
	AccountKey []byte

	configs map[string]ActionConfig
	// offConnectors gives, by name, the reason why each is absent.
	offConnectors map[string]string
	// types are those of all connectors, by name.
	types map[string]string
	// closers has the Close of each connector that was opened. Each runs at most once.
	closers []func() error

	mu      sync.Mutex // orders changes to sources
	sources map[string]*source
	current atomic.Pointer[edition]
}

// NewCatalog opens the connectors that are on, and builds the actions that they make possible.
// The error is Mistakes, keyed from the top of the config. It contacts nothing; Watch does.
// If it fails, it closes the connectors that it has opened.
func NewCatalog(site Site, connectors map[string]ConnectorConfig, offered map[string]ActionConfig) (*Catalog, error) {
	c := &Catalog{configs: offered, offConnectors: map[string]string{}, types: map[string]string{}, sources: map[string]*source{}}
	var mistakes Mistakes
	for name, cfg := range connectors {
		mistakes.note(c.open(name, cfg, site), "connectors", name)
	}
	if mistakes == nil {
		c.current.Store(c.newEdition())
		mistakes = c.Mistakes()
	}
	if mistakes != nil {
		_ = c.Close() // the mistakes are what the operator has to fix
		return nil, mistakes
	}
	return c, nil
}

func (c *Catalog) open(name string, cfg ConnectorConfig, site Site) error {
	if !validName.MatchString(name) {
		return &Mistake{Problem: nameRule}
	}
	c.types[name] = cfg.Type
	if reason := cfg.Off(); reason != "" {
		c.offConnectors[name] = reason
		return nil
	}
	site.Name, site.Secrets, site.AsUser = name, cfg.Secrets, cfg.AsUser
	connector, err := cfg.Settings.Open(site)
	if err != nil {
		return err
	}
	c.addCloser(name, connector) // before any check that can fail
	if err := connector.delegate(cfg.AsUser); err != nil {
		return under(err, "as_user")
	}
	if err := cmp.Or(connector.setConditions(cfg), connector.setConcurrency(cfg.Concurrency)); err != nil {
		return err
	}
	connector.lastCall = new(atomic.Pointer[contact])
	s := &source{Connector: connector, name: name, operations: map[string]*operation{}, known: connector.Watch == nil}
	for opName, op := range connector.Operations {
		if s.operations[opName], err = op.bind(connector); err != nil {
			return fmt.Errorf("operation %s: %w", opName, err)
		}
	}
	c.sources[name] = s
	return nil
}

// addCloser has Catalog.Close call the connector's Close, if it has one.
func (c *Catalog) addCloser(name string, connector *Connector) {
	if connector.Close == nil {
		return
	}
	c.closers = append(c.closers, sync.OnceValue(func() error {
		if err := connector.Close(); err != nil {
			return fmt.Errorf("closing connector %s: %w", name, connector.RedactError(err))
		}
		return nil
	}))
}

// Close calls each connector's Close once, and returns their errors joined. Call it after Watch has
// been stopped and the last step has ended. A second call closes nothing and returns the same errors.
func (c *Catalog) Close() error {
	var errs []error
	for _, closeConnector := range c.closers {
		errs = append(errs, closeConnector())
	}
	return errors.Join(errs...)
}

// Version changes whenever Actions or ReadTools may have.
func (c *Catalog) Version() int { return c.current.Load().version }

// Actions returns the actions that are on, sorted by name.
func (c *Catalog) Actions() []*Action { return sortedValues(c.current.Load().actions) }

// ReadTools returns the tools that are passed through without approval, sorted by name.
func (c *Catalog) ReadTools() []*ReadTool { return sortedValues(c.current.Load().readTools) }

// Knows reports whether Pass has more to say of a name than that there is no such thing.
func (c *Catalog) Knows(name string) bool {
	e := c.current.Load()
	return e.actions[name] != nil || e.readTools[name] != nil || e.awaits(name) != ""
}

// Remarks says, in a sentence each, what is configured but absent, and what may not be meant.
func (c *Catalog) Remarks() []string { return c.current.Load().remarks }

// Mistakes are those in actions that showed only once their connectors had listed their operations.
// Such an action is off.
func (c *Catalog) Mistakes() Mistakes { return c.current.Load().mistakes }

// Parse implements approval.Actions.
func (c *Catalog) Parse(action string, arguments []byte) (approval.Intent, error) {
	a, err := c.current.Load().find(action)
	if err != nil {
		return approval.Intent{}, err
	}
	return a.parse(arguments)
}

// Plan implements approval.Actions.
func (c *Catalog) Plan(ctx context.Context, intent approval.Intent) (*approval.Plan, error) {
	return c.current.Load().plan(ctx, intent)
}

// Amend implements approval.Actions.
func (c *Catalog) Amend(plan *approval.Plan, values map[string]string) (approval.Intent, []approval.Difference, error) {
	a, err := c.current.Load().unchangedAction(plan)
	if err != nil {
		return approval.Intent{}, nil, err
	}
	return a.amend(plan, values)
}

// Check implements approval.Actions.
func (c *Catalog) Check(ctx context.Context, plan *approval.Plan, first int) error {
	return c.current.Load().check(ctx, plan, first)
}

// Resolve implements approval.Actions.
func (c *Catalog) Resolve(ctx context.Context, done approval.Progress) (approval.PlanStep, error) {
	return c.current.Load().resolve(ctx, done)
}

// Execute implements approval.Actions.
func (c *Catalog) Execute(ctx context.Context, step approval.PlanStep, key string) (json.RawMessage, error) {
	return c.current.Load().execute(ctx, step, key)
}

// Reconcile implements approval.Actions.
func (c *Catalog) Reconcile(ctx context.Context, d approval.Doubt) (json.RawMessage, error) {
	result, err := c.current.Load().reconcile(ctx, d)
	if approval.CodeOf(err) == approval.CodeStale {
		err = approval.Errorf(approval.CodeUnknown, "%v So Assent cannot find out after all, and a person has to settle it.", err)
	}
	return result, err
}

// Pass implements approval.Actions.
func (c *Catalog) Pass(ctx context.Context, tool string, arguments []byte) (json.RawMessage, error) {
	return c.current.Load().pass(ctx, tool, arguments)
}

func sortedValues[V any](m map[string]V) (values []V) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}
