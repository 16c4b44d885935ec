package actions

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/assent/assent/approval"
)

// ActionConfig is one entry under "actions".
type ActionConfig struct {
	// Uses is the operation to offer, as CONNECTOR.OPERATION.
	Uses string `yaml:"uses"`
	// Description replaces the operation's own, for the model that chooses a tool.
	Description string `yaml:"description"`
}

// Action is something that agents can prepare.
type Action struct {
	Name        string
	Description string
	Uses        string
	// Schema covers the operation's arguments, and agent_note and repeat_of.
	Schema *Schema
}

// With "prepare_" before it, a name stays within the 40 characters that every host accepts.
var validName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)

const nameRule = "a name starts with a letter and has at most 32 of a-z, 0-9 and _"

// errOff marks an action whose connector is switched off.
var errOff = errors.New("its connector is off")

func (c *Catalog) newAction(name string, cfg ActionConfig) (*Action, error) {
	if !validName.MatchString(name) {
		return nil, &Mistake{Problem: nameRule}
	}
	connectorName, opName, ok := strings.Cut(cfg.Uses, ".")
	if !ok {
		return nil, Mistakef("uses", "name a connector and one of its operations, such as uses: mail.send")
	}
	if _, off := c.offConnectors[connectorName]; off {
		return nil, fmt.Errorf("%w (%s)", errOff, connectorName)
	}
	connector, ok := c.connectors[connectorName]
	if !ok {
		return nil, Mistakef("uses", "there is no connector %q; add it under connectors, or use one of: %s", connectorName, names(c.connectors))
	}
	op, ok := connector.Operations[opName]
	if !ok {
		return nil, Mistakef("uses", "%s has no operation %q; it has: %s", connectorName, opName, names(connector.Operations))
	}
	description, source, complete := op.describe()
	if !complete {
		return nil, fmt.Errorf("operation %s cannot both plan and execute", cfg.Uses)
	}
	if cfg.Description != "" {
		description = cfg.Description
	}
	schema, err := withCommonArguments(source)
	if err != nil {
		return nil, fmt.Errorf("schema of %s: %w", cfg.Uses, err)
	}
	return &Action{Name: name, Description: description, Uses: cfg.Uses, Schema: schema}, nil
}

// withCommonArguments adds the two arguments that every action takes.
func withCommonArguments(source string) (*Schema, error) {
	var root, properties map[string]json.RawMessage
	if err := json.Unmarshal([]byte(source), &root); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(root["properties"], &properties); err != nil {
		return nil, err
	}
	properties["agent_note"] = json.RawMessage(`{"type":"string","maxLength":10000,"description":"Why you ask, for the approver. Shown as your unverified claim."}`)
	properties["repeat_of"] = json.RawMessage(`{"type":"string","maxLength":64,"description":"Only to do a finished request again on purpose: its request_id, with the same arguments."}`)
	var err error
	if root["properties"], err = approval.Encode(properties); err != nil {
		return nil, err
	}
	extended, err := approval.Encode(root)
	if err != nil {
		return nil, err
	}
	return CompileSchema(extended)
}

func (a *Action) parse(arguments []byte) (approval.Intent, error) {
	object, err := a.Schema.parse(arguments)
	if err != nil {
		return approval.Intent{}, err
	}
	take := func(key string) string {
		value, _ := object[key].(string)
		delete(object, key)
		return value
	}
	intent := approval.Intent{Action: a.Name, Note: take("agent_note"), RepeatOf: take("repeat_of")}
	intent.Arguments, err = approval.Encode(object)
	return intent, err
}

func names[V any](m map[string]V) string {
	if len(m) == 0 {
		return "(none)"
	}
	return strings.Join(slices.Sorted(maps.Keys(m)), ", ")
}
