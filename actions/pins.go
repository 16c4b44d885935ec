package actions

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

// pins returns the paths that are read again at confirm. A diff is true only while its path stays the same.
func (l lookup) pins() []string { return union(l.config.Pin, slices.Sorted(maps.Keys(l.diffs))) }

// reread reads a plan's lookup again, from where it was read before.
func (e *edition) reread(ctx context.Context, l approval.Lookup) (any, error) {
	op, err := e.unchanged(l.Uses, l.Destination, l.Account)
	if err != nil {
		return nil, err
	}
	if op.read == nil {
		return nil, approval.Errorf(approval.CodeStale, "%s may no longer be used for lookups.", l.Uses)
	}
	data, err := op.read(ctx, l.Arguments)
	value, _ := expr.Decode(data)
	return value, err
}

// checkPins returns CodeStale if any pinned value reads differently now.
func (e *edition) checkPins(ctx context.Context, lookups []approval.Lookup) error {
	stale := &approval.Error{Code: approval.CodeStale}
	var changes []string
	for _, l := range lookups {
		if len(l.Pins) == 0 {
			continue
		}
		now, err := e.reread(ctx, l)
		switch code := approval.CodeOf(err); {
		case code == approval.CodeStale || code == approval.CodeForbidden:
			return err
		case code == approval.CodeNotFound && l.Absent():
		case code == approval.CodeNotFound:
			return approval.Errorf(approval.CodeStale, "The %s is no longer there. %v", l.Name, err)
		case code == approval.CodeRefused || code == approval.CodeLimitExceeded: // which the same read was not before
			return approval.Errorf(approval.CodeStale, "The %s can no longer be read. %v", l.Name, err)
		case err != nil:
			return approval.Errorf(approval.CodeUnavailable, "Reading %s again: %v", l.Name, err)
		case l.Absent() && now != nil:
			return approval.Errorf(approval.CodeStale, "The %s was not there, and now it is.", l.Name)
		}
		was, _ := expr.Decode(l.Value)
		for _, path := range l.Pins {
			if d, differs := compare(was, now, path); differs {
				d.Label = l.Name + "." + path
				stale.Differences, changes = append(stale.Differences, d), append(changes, d.Label)
			}
		}
	}
	if changes == nil {
		return nil
	}
	stale.Message = "What changed: " + strings.Join(changes, ", ") + "."
	return stale
}
