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

// maxActionName and maxToolName bound discovered names. Every host accepts 40 characters, and an action's tool
// starts with "prepare_".
const maxActionName, maxToolName = 32, 40

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notPlain  = regexp.MustCompile(`[^a-z0-9_]+`)
	ownTools  = regexp.MustCompile(`^(prepare_.*|(confirm|cancel|get)_request|list_requests|check_permission)$`)
)

// snakeCase rewrites a name in a-z, 0-9 and _: createIssue is create_issue.
func snakeCase(name string) string {
	return notPlain.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2")), "_")
}

// namePrefix returns the start that all of a connector's discovered names share, even shortened ones.
func namePrefix(connector string) string { return fmt.Sprintf("%.25s", connector+"_") }

// addDiscovered offers each operation of a watched connector as CONNECTOR_OPERATION. A name that is
// too long, or that is not this operation's alone, ends in a hash, which no order of listing changes.
func (snap *catalogSnapshot) addDiscovered() {
	candidates := map[string][]string{}
	for _, conn := range snap.catalog.connectors {
		for _, opName := range conn.discovered {
			name := conn.name + "_" + snakeCase(opName)
			candidates[name] = append(candidates[name], conn.name+"."+opName)
		}
	}
	for name, all := range candidates {
		if snap.absent[name] != nil {
			continue // the operator's action of that name is off, and its rules must not fall away with it
		}
		exact := slices.DeleteFunc(slices.Clone(all), func(uses string) bool { return strings.Replace(uses, ".", "_", 1) != name })
		for _, uses := range all {
			limit := maxActionName
			if snap.operations[uses].pass != nil {
				limit = maxToolName
			}
			own := name
			cfg, configured := snap.catalog.configs[name]
			shared := len(all) > 1 && !slices.Equal(exact, []string{uses})
			takenByOperator := configured && !cfg.runs(uses)
			if len(name) > limit || shared || takenByOperator {
				own = fmt.Sprintf("%.*s_%.3x", limit-7, name, sha256.Sum256([]byte(uses)))
			}
			if err := snap.offerDiscovered(own, uses); err != nil {
				snap.remarks = append(snap.remarks, leftOutRemark(uses, err))
			}
		}
	}
}

// runs reports whether a step of the action uses the operation.
func (cfg ActionConfig) runs(uses string) bool {
	return cfg.Uses == uses || slices.ContainsFunc(cfg.Steps, func(s StepConfig) bool { return s.Uses == uses })
}

// offerDiscovered adds an operation under a name, as a read-only tool or an action, unless the operator has
// configured that name.
func (snap *catalogSnapshot) offerDiscovered(name, uses string) error {
	op := snap.operations[uses]
	if _, configured := snap.catalog.configs[name]; configured {
		return nil
	}
	if snap.actions[name] != nil || snap.readTools[name] != nil {
		return fmt.Errorf("another tool has the name %s", name)
	}
	for other, cfg := range snap.catalog.configs {
		if cfg.runs(uses) && (len(cfg.Rules) > 0 || op.pass != nil) {
			snap.remark("%s is also offered as %s, without what the action %s requires; list it under hide if that is not meant.", uses, name, other)
		}
	}
	if op.pass == nil {
		action, err := snap.newAction(name, ActionConfig{Uses: uses})
		if err == nil {
			snap.actions[name] = action
		}
		return err
	}
	if ownTools.MatchString(name) {
		return errors.New("its name would be one of Assent's own; rename the connector")
	}
	snap.readTools[name] = &ReadTool{Name: name, Description: op.description, Uses: uses, Schema: exportSchema(op.schema), op: op}
	return nil
}

// pass validates the arguments of a read-only tool, and calls the tool.
func (snap *catalogSnapshot) pass(ctx context.Context, name string, arguments []byte) (json.RawMessage, error) {
	tool := snap.readTools[name]
	if tool == nil && snap.actions[name] != nil {
		return nil, approval.Errorf(approval.CodeNotFound, "%s needs a person's approval.", name).Then("Call prepare_" + name + " with the same arguments.")
	}
	if tool == nil {
		return nil, snap.whyAbsent(name)
	}
	object, err := tool.op.schema.Parse(arguments)
	data, encodeErr := approval.Encode(object)
	if err := cmp.Or(err, encodeErr); err != nil {
		return nil, err
	}
	return tool.op.pass(ctx, data)
}
