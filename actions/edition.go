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

// edition is the catalog at one moment. It never changes, so a call that holds one sees no
// operation come or go.
type edition struct {
	catalog *Catalog
	version int
	// operations are keyed CONNECTOR.OPERATION.
	operations map[string]*operation
	actions    map[string]*Action
	readTools  map[string]*ReadTool
	// unknown are the connectors that have yet to list their operations.
	unknown []string
	// absent gives the reason why a configured action is not on offer.
	absent   map[string]error
	remarks  []string
	mistakes Mistakes
}

func (c *Catalog) newEdition() *edition {
	e := &edition{
		catalog: c, operations: map[string]*operation{},
		actions: map[string]*Action{}, readTools: map[string]*ReadTool{}, absent: map[string]error{},
	}
	if last := c.current.Load(); last != nil {
		e.version = last.version + 1
	}
	for name, reason := range c.offConnectors {
		e.remark("Connector %s is off: %s.", name, reason)
	}
	for _, s := range sortedValues(c.sources) {
		if e.remarks = append(e.remarks, s.remarks...); s.down != nil {
			e.remark("Connector %s is down, so its actions are unavailable: %v", s.name, s.down)
		}
		for _, warning := range s.warnings {
			e.remark("Connector %s: %s", s.name, warning)
		}
		if !s.known {
			e.unknown = append(e.unknown, s.name)
		}
		for name, op := range s.operations {
			e.operations[s.name+"."+name] = op
		}
	}
	for name, cfg := range c.configs {
		e.addConfigured(name, cfg)
	}
	e.addUnasked()
	slices.Sort(e.remarks)
	e.remarks = slices.Compact(e.remarks)
	return e
}

func (e *edition) remark(format string, args ...any) {
	e.remarks = append(e.remarks, fmt.Sprintf(format, args...))
}

func (e *edition) addConfigured(name string, cfg ActionConfig) {
	action, err := e.newAction(name, cfg)
	if err == nil {
		e.actions[name] = action
		for _, warning := range action.warnings {
			e.remark("Action %s: %s", name, warning)
		}
		return
	}
	e.absent[name] = err
	if off, ok := errors.AsType[offError](err); ok {
		e.absent[name] = off
		e.remark("Action %s is off: %v.", name, off)
	} else if _, ok := errors.AsType[unknownError](err); !ok {
		e.mistakes.note(err, "actions", name)
	}
}

// offError names a connector that an action needs, and that is switched off.
type offError string

func (e offError) Error() string { return "its connector " + string(e) + " is off" }

// unknownError names a connector that an action needs, and that has yet to list its operations.
type unknownError string

func (e unknownError) Error() string { return "its connector " + string(e) + " has not been reached" }

// operation finds CONNECTOR.OPERATION while an action is compiled.
func (e *edition) operation(uses string) (*operation, error) {
	connector, _, _ := strings.Cut(uses, ".")
	if _, off := e.catalog.offConnectors[connector]; off {
		return nil, offError(connector)
	} else if slices.Contains(e.unknown, connector) {
		return nil, unknownError(connector)
	} else if op := e.operations[uses]; op != nil {
		return op, nil
	}
	offered := strings.Join(slices.Sorted(maps.Keys(e.operations)), ", ")
	return nil, fmt.Errorf("there is no operation %q; the connectors offer: %s", uses, cmp.Or(offered, "(none)"))
}

// awaits returns the connector that has to be reached before a name can be on offer, or "".
func (e *edition) awaits(name string) string {
	if err, configured := e.absent[name]; configured {
		connector, _ := errors.AsType[unknownError](err)
		return string(connector)
	}
	for _, connector := range e.unknown {
		if strings.HasPrefix(name, namePrefix(connector)) {
			return connector
		}
	}
	return ""
}

func errNotReached(connector string) error {
	return approval.Errorf(approval.CodeUnavailable, "The connector %s has not been reached since Assent started; the server's log says why.", connector)
}

// find returns the action, or says why it is not on offer.
func (e *edition) find(action string) (*Action, error) {
	if a, ok := e.actions[action]; ok {
		return a, nil
	} else if e.readTools[action] != nil {
		return nil, approval.Errorf(approval.CodeNotFound, "%s only reads, so it needs no approval.", action).Then("Call the tool " + action + " itself.")
	}
	return nil, e.whyAbsent(action)
}

func (e *edition) whyAbsent(name string) error {
	reason, configured := e.absent[name]
	off, isOff := errors.AsType[offError](reason)
	switch {
	case e.awaits(name) != "":
		return errNotReached(e.awaits(name))
	case isOff:
		return approval.Errorf(approval.CodeForbidden, "The action %s is not offered: %v.", name, off)
	case configured:
		return approval.Errorf(approval.CodeForbidden, "The action %s is not offered: it does not fit what its connector offers now; the server's log says why.", name)
	}
	return approval.Errorf(approval.CodeNotFound, "There is no action %q.", Clip(name, 60))
}
