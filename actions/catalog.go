package actions

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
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
	// offConnectors and offActions give, by name, the reason why each is absent.
	offConnectors, offActions map[string]string

	connectors map[string]*Connector
	actions    map[string]*Action
}

// NewCatalog opens the connectors that are on, and builds the actions that they make possible.
// The error is Mistakes, keyed from the top of the config.
func NewCatalog(site Site, connectors map[string]ConnectorConfig, offered map[string]ActionConfig) (*Catalog, error) {
	c := &Catalog{
		offConnectors: map[string]string{}, offActions: map[string]string{},
		connectors: map[string]*Connector{}, actions: map[string]*Action{},
	}
	var mistakes Mistakes
	for name, cfg := range connectors {
		var err error
		if !validName.MatchString(name) {
			err = &Mistake{Problem: nameRule}
		} else if reason := cfg.Off(); reason != "" {
			c.offConnectors[name] = reason
		} else {
			c.connectors[name], err = cfg.Settings.Open(site)
		}
		if err != nil {
			mistakes = append(mistakes, under(err, "connectors", name))
		}
	}
	if len(mistakes) > 0 {
		return nil, mistakes
	}
	for name, cfg := range offered {
		switch action, err := c.newAction(name, cfg); {
		case errors.Is(err, errOff):
			c.offActions[name] = err.Error()
		case err != nil:
			mistakes = append(mistakes, under(err, "actions", name))
		default:
			c.actions[name] = action
		}
	}
	if len(mistakes) > 0 {
		return nil, mistakes
	}
	return c, nil
}

// Mistakes is an error that lists several.
type Mistakes []*Mistake

func (ms Mistakes) Error() string { return errors.Join(ms.Unwrap()...).Error() }

func (ms Mistakes) Unwrap() (errs []error) {
	for _, m := range ms {
		errs = append(errs, m)
	}
	return errs
}

func under(err error, key ...string) *Mistake {
	if m, ok := errors.AsType[*Mistake](err); ok {
		return &Mistake{Key: append(key, m.Key...), Problem: m.Problem}
	}
	return &Mistake{Key: key, Problem: err.Error()}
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

// operation finds CONNECTOR.OPERATION, or returns nils.
func (c *Catalog) operation(uses string) (*Connector, Operation) {
	connectorName, opName, _ := strings.Cut(uses, ".")
	if connector := c.connectors[connectorName]; connector != nil && connector.Operations[opName] != nil {
		return connector, connector.Operations[opName]
	}
	return nil, nil
}
