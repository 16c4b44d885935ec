package actions

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

// LookupConfig is a read that Assent makes at prepare, so that nobody has to take the agent's word.
type LookupConfig struct {
	Uses string          `yaml:"uses" json:",omitempty"`
	With json.RawMessage `yaml:"with" json:",omitempty"`
	// Pin has the paths, such as customer.email, that must read the same at confirm.
	Pin []string `yaml:"pin" json:",omitempty"`
	// Show has the paths that the page leads with, beside the pinned ones. The default is the first few.
	Show []string `yaml:"show" json:",omitempty"`
	// Optional lets the request go on without the value, with a warning, if the read fails.
	Optional bool `yaml:"optional" json:",omitempty"`
}

type lookup struct {
	call
	name   string
	config LookupConfig
}

// defaultFacts is how many of a value's fields the page leads with, unless the operator chooses.
const defaultFacts = 6

// lookups compiles an action's lookups, ordered so that each comes after those that it mentions.
func (co compiler) lookups(configs map[string]LookupConfig) (ordered []lookup, _ error) {
	var waiting []lookup
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		l, err := co.lookup(name, configs[name])
		if err != nil {
			return nil, under(err, name)
		}
		waiting = append(waiting, l)
	}
	for len(waiting) > 0 {
		i := slices.IndexFunc(waiting, func(l lookup) bool {
			return !slices.ContainsFunc(waiting, func(other lookup) bool { return slices.Contains(l.mentions, "lookups."+other.name) })
		})
		if i < 0 {
			return nil, Mistakef(waiting[0].name, "these lookups need one another's values; break the circle")
		}
		ordered = append(ordered, waiting[i])
		waiting = slices.Delete(waiting, i, i+1)
	}
	return ordered, nil
}

func (co compiler) lookup(name string, cfg LookupConfig) (l lookup, err error) {
	l = lookup{name: name, config: cfg}
	if !validName.MatchString(name) {
		return l, &Mistake{Problem: nameRule}
	}
	if op, err := co.operation(cfg.Uses); err == nil && op.read == nil {
		return l, Mistakef("uses", "%s has effects, so it cannot be a lookup; use an http connector's request with method: GET", cfg.Uses)
	}
	if l.call, err = co.call(cfg.Uses, cfg.With, func(string) bool { return false }); err != nil {
		return l, err
	}
	for argument, field := range l.op.fields {
		if given, _ := l.with[argument].(string); field.InLookups != "" && given != field.InLookups {
			return l, Mistakef("with."+argument, "a lookup runs without approval, so it must only read; write %s: %s", argument, field.InLookups)
		}
	}
	return l, nil
}

// look reads the action's lookups into the plan and into vars.
func (c *Catalog) look(ctx context.Context, a *Action, plan *approval.Plan, vars expr.Vars) error {
	for _, l := range a.lookups {
		found := approval.Lookup{Name: l.name, Uses: l.uses, Destination: l.op.Destination, Account: c.account(l.op)}
		arguments, err := l.arguments(vars, nil)
		if err == nil {
			found.Arguments = arguments
			found.Value, err = l.op.read(ctx, arguments)
		}
		switch {
		case err == nil:
			value, _ := expr.Decode(found.Value)
			found.Pins, found.Facts = l.config.Pin, l.facts(value)
		case l.config.Optional && ctx.Err() == nil:
			found.Value = nil
			text := fmt.Sprintf("No preview of %s, so nothing in it is shown or checked: %v", l.name, err)
			plan.Warnings = append(plan.Warnings, approval.Warning{Code: approval.NoPreview, Text: text})
		case approval.CodeOf(err) == approval.CodeNotFound:
			return approval.Errorf(approval.CodeRefused, "Looking up %s: %v", l.name, err).Then("Check the arguments that name it.")
		default:
			return about("Looking up "+l.name, err)
		}
		plan.Lookups = append(plan.Lookups, found)
		addLookup(vars, found)
	}
	return nil
}

func addLookup(vars expr.Vars, l approval.Lookup) {
	if value, err := expr.Decode(l.Value); err == nil {
		vars["lookups"].(map[string]any)[l.Name] = value
	}
}

func (l lookup) facts(value any) (facts []approval.Item) {
	paths := slices.Concat(l.config.Show, l.config.Pin)
	if object, _ := value.(map[string]any); l.config.Show == nil {
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if _, ok := expr.Scalar(object[key]); ok && len(paths) < defaultFacts && len(referencePath(key)) == 1 {
				paths = append(paths, key)
			}
		}
	}
	for i, path := range paths {
		if !slices.Contains(paths[:i], path) {
			text, _ := valueAt(value, path)
			facts = append(facts, approval.Item{Label: path, Value: text})
		}
	}
	return facts
}

// valueAt returns part of a value for people to read, and as exact JSON, which is "" if it is absent.
func valueAt(value any, path string) (text, exact string) {
	part, ok := expr.At(value, referencePath(path))
	if !ok {
		return "(not there)", ""
	}
	data, _ := approval.Encode(part)
	text, _ = expr.Scalar(part)
	return Clip(cmp.Or(text, string(data)), 500), string(data)
}

// reread reads a plan's lookup again, from where it was read before.
func (c *Catalog) reread(ctx context.Context, l approval.Lookup) (any, error) {
	op, err := c.unchanged(l.Uses, l.Destination, l.Account)
	if err != nil {
		return nil, err
	}
	data, err := op.read(ctx, l.Arguments)
	value, _ := expr.Decode(data)
	return value, err
}

// checkPins returns CodeStale if any pinned value reads differently now.
func (c *Catalog) checkPins(ctx context.Context, lookups []approval.Lookup) error {
	stale := &approval.Error{Code: approval.CodeStale}
	var changes []string
	for _, l := range lookups {
		if len(l.Pins) == 0 {
			continue
		}
		now, err := c.reread(ctx, l)
		switch approval.CodeOf(err) {
		case approval.CodeStale:
			return err
		case approval.CodeNotFound:
			return approval.Errorf(approval.CodeStale, "The %s is no longer there. %v", l.Name, err)
		}
		if err != nil {
			return approval.Errorf(approval.CodeUnavailable, "Reading %s again: %v", l.Name, err)
		}
		was, _ := expr.Decode(l.Value)
		for _, path := range l.Pins {
			wasText, wasExact := valueAt(was, path)
			nowText, nowExact := valueAt(now, path)
			if wasExact == nowExact {
				continue
			} else if wasText == nowText { // as with 1 and "1"
				wasText, nowText = Clip(wasExact, 500), Clip(nowExact, 500)
			}
			stale.Differences = append(stale.Differences, approval.Difference{Label: l.Name + "." + path, Was: wasText, Now: nowText})
			changes = append(changes, l.Name+"."+path)
		}
	}
	if changes == nil {
		return nil
	}
	stale.Message = "What changed: " + strings.Join(changes, ", ") + "."
	return stale
}
