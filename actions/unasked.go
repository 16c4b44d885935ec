package actions

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/assent/assent/approval"
)

// ReadTool is an operation that agents call directly, because the operator says that it only reads.
type ReadTool struct {
	Name, Description, Uses string
	Schema                  *Schema

	op *operation
}

// Every host accepts 40 characters, and an action's tool starts with "prepare_".
const maxActionName, maxToolName = 32, 40

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notPlain  = regexp.MustCompile(`[^a-z0-9_]+`)
	ownTools  = regexp.MustCompile(`^(prepare_.*|(confirm|cancel|get)_request|list_requests|check_permission)$`)
)

func snakeCase(name string) string {
	return notPlain.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2")), "_")
}

// namePrefix starts every name that a connector offers unasked, however that was shortened.
func namePrefix(connector string) string { return fmt.Sprintf("%.25s", connector+"_") }

// addUnasked offers each operation of a watched connector as CONNECTOR_OPERATION. A name that is
// too long, or that is not this operation's alone, ends in a hash, which no order of listing changes.
func (e *edition) addUnasked() {
	rivals := map[string][]string{}
	for _, s := range e.catalog.sources {
		for _, opName := range s.unasked {
			name := s.name + "_" + snakeCase(opName)
			rivals[name] = append(rivals[name], s.name+"."+opName)
		}
	}
	for name, all := range rivals {
		if e.absent[name] != nil {
			continue // the operator's action of that name is off, and its rules must not fall away with it
		}
		exact := slices.DeleteFunc(slices.Clone(all), func(uses string) bool { return strings.Replace(uses, ".", "_", 1) != name })
		for _, uses := range all {
			limit := maxActionName
			if e.operations[uses].pass != nil {
				limit = maxToolName
			}
			own := name
			cfg, configured := e.catalog.configs[name]
			if len(name) > limit || len(all) > 1 && !slices.Equal(exact, []string{uses}) || configured && !cfg.runs(uses) {
				own = fmt.Sprintf("%.*s_%.3x", limit-7, name, sha256.Sum256([]byte(uses)))
			}
			if err := e.offer(own, uses); err != nil {
				e.remarks = append(e.remarks, leftOut(uses, err))
			}
		}
	}
}

// runs reports whether a step of the action uses the operation.
func (cfg ActionConfig) runs(uses string) bool {
	return cfg.Uses == uses || slices.ContainsFunc(cfg.Steps, func(s StepConfig) bool { return s.Uses == uses })
}

func (e *edition) offer(name, uses string) error {
	op := e.operations[uses]
	if _, configured := e.catalog.configs[name]; configured {
		return nil
	} else if e.actions[name] != nil || e.readTools[name] != nil {
		return fmt.Errorf("another tool has the name %s", name)
	}
	for other, cfg := range e.catalog.configs {
		if cfg.runs(uses) && (len(cfg.Rules) > 0 || op.pass != nil) {
			e.remark("%s is also offered as %s, without what the action %s requires; list it under hide if that is not meant.", uses, name, other)
		}
	}
	if op.pass == nil {
		action, err := e.newAction(name, ActionConfig{Uses: uses})
		if err == nil {
			e.actions[name] = action
		}
		return err
	}
	if ownTools.MatchString(name) {
		return errors.New("its name would be one of Assent's own; rename the connector")
	}
	e.readTools[name] = &ReadTool{Name: name, Description: op.description, Uses: uses, Schema: exportSchema(op.schema), op: op}
	return nil
}

func (e *edition) pass(ctx context.Context, name string, arguments []byte) (json.RawMessage, error) {
	tool := e.readTools[name]
	if tool == nil && e.actions[name] != nil {
		return nil, approval.Errorf(approval.CodeNotFound, "%s needs a person's approval.", name).Then("Call prepare_" + name + " with the same arguments.")
	} else if tool == nil {
		return nil, e.whyAbsent(name)
	}
	object, err := tool.op.schema.Parse(arguments)
	data, encodeErr := approval.Encode(object)
	if err := cmp.Or(err, encodeErr); err != nil {
		return nil, err
	}
	return tool.op.pass(ctx, data)
}
