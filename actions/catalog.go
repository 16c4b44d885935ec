package actions

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assent/assent/approval"
)

// ConnectorConfig is one entry under "connectors".
type ConnectorConfig struct {
	Type string `yaml:"type"`
	// Enabled is true if unset.
	Enabled *bool `yaml:"enabled"`
	// Egress is the operator's consent to sending data off this machine.
	Egress bool `yaml:"egress"`
	// Settings are the entry's other keys.
	Settings Config `yaml:"-"`
	// Secrets are the values that the environment supplied to them.
	Secrets []string `yaml:"-"`
}

// Off says why the connector must not be used, or returns "". Egress consent is enforced here alone.
func (c ConnectorConfig) Off() string {
	if c.Enabled != nil && !*c.Enabled {
		return "it has enabled: false"
	}
	if to := c.Settings.Egress(); to != "" && !c.Egress {
		return fmt.Sprintf("it can send data to %s; add egress: true to allow that", to)
	}
	return ""
}

// Catalog is what the operator offers. It implements approval.Actions.
type Catalog struct {
	// AccountKey is the installation's secret for hashing each Connector.Account. Set it before use.
	AccountKey []byte

	// offConnectors and offActions give, by name, the reason why each is absent.
	offConnectors, offActions map[string]string
	// operations are keyed CONNECTOR.OPERATION.
	operations map[string]*operation
	actions    map[string]*Action
}

// NewCatalog opens the connectors that are on, and builds the actions that they make possible.
// The error is Mistakes, keyed from the top of the config.
func NewCatalog(site Site, connectors map[string]ConnectorConfig, offered map[string]ActionConfig) (*Catalog, error) {
	c := &Catalog{
		offConnectors: map[string]string{}, offActions: map[string]string{},
		operations: map[string]*operation{}, actions: map[string]*Action{},
	}
	var mistakes Mistakes
	note := func(err error, key ...string) {
		if m, ok := errors.AsType[*Mistake](under(err, key...)); ok {
			mistakes = append(mistakes, m)
		}
	}
	for name, cfg := range connectors {
		note(c.open(name, cfg, site), "connectors", name)
	}
	if len(mistakes) > 0 {
		return nil, mistakes
	}
	for name, cfg := range offered {
		action, err := c.newAction(name, cfg)
		if off, ok := errors.AsType[offError](err); ok {
			c.offActions[name] = off.Error()
		} else if note(err, "actions", name); err == nil {
			c.actions[name] = action
		}
	}
	if len(mistakes) > 0 {
		return nil, mistakes
	}
	return c, nil
}

func (c *Catalog) open(name string, cfg ConnectorConfig, site Site) error {
	if !validName.MatchString(name) {
		return &Mistake{Problem: nameRule}
	}
	if reason := cfg.Off(); reason != "" {
		c.offConnectors[name] = reason
		return nil
	}
	site.Secrets = cfg.Secrets
	connector, err := cfg.Settings.Open(site)
	if err != nil {
		return err
	}
	for opName, op := range connector.Operations {
		if c.operations[name+"."+opName], err = op.bind(connector); err != nil {
			return fmt.Errorf("operation %s: %w", opName, err)
		}
	}
	return nil
}

// offError names a connector that an action needs, and that is switched off.
type offError string

func (e offError) Error() string { return "its connector " + string(e) + " is off" }

// Mistakes is an error that lists several.
type Mistakes []*Mistake

func (ms Mistakes) Error() string { return errors.Join(ms.Unwrap()...).Error() }

func (ms Mistakes) Unwrap() (errs []error) {
	for _, m := range ms {
		errs = append(errs, m)
	}
	return errs
}

// under places an error below a key. It returns nil for nil.
func under(err error, key ...string) error {
	if m, ok := errors.AsType[*Mistake](err); ok {
		return &Mistake{Key: slices.Concat(key, m.Key), Problem: m.Problem, cause: m.cause}
	} else if err != nil {
		return &Mistake{Key: key, Problem: err.Error(), cause: err}
	}
	return nil
}

// Actions returns the actions that are on, sorted by name.
func (c *Catalog) Actions() []*Action {
	return slices.SortedFunc(maps.Values(c.actions), func(a, b *Action) int { return strings.Compare(a.Name, b.Name) })
}

// Off says, in a sentence each, what is configured but absent, and why.
func (c *Catalog) Off() (lines []string) {
	for name, reason := range c.offConnectors {
		lines = append(lines, fmt.Sprintf("Connector %s is off: %s.", name, reason))
	}
	for name, reason := range c.offActions {
		lines = append(lines, fmt.Sprintf("Action %s is off: %s.", name, reason))
	}
	slices.Sort(lines)
	return lines
}

// operation finds CONNECTOR.OPERATION while an action is compiled.
func (c *Catalog) operation(uses string) (*operation, error) {
	connector, _, _ := strings.Cut(uses, ".")
	if _, off := c.offConnectors[connector]; off {
		return nil, offError(connector)
	}
	if op := c.operations[uses]; op != nil {
		return op, nil
	}
	offered := strings.Join(slices.Sorted(maps.Keys(c.operations)), ", ")
	return nil, fmt.Errorf("there is no operation %q; the connectors offer: %s", uses, cmp.Or(offered, "(none)"))
}

// find returns the action, or says why it is not on offer.
func (c *Catalog) find(action string) (*Action, error) {
	if a, ok := c.actions[action]; ok {
		return a, nil
	}
	if reason, off := c.offActions[action]; off {
		return nil, approval.Errorf(approval.CodeForbidden, "The action %s is not offered: %s.", action, reason)
	}
	return nil, approval.Errorf(approval.CodeNotFound, "There is no action %q.", Clip(action, 60))
}
