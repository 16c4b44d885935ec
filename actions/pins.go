package actions

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/actions/internal/jsonvalue"
	"github.com/assent/assent/approval"
)

// pins returns the paths that are read again at confirm. A diff is true only while its path stays the same.
func (l lookup) pins() []string {
	return jsonvalue.Union(l.config.Pin, slices.Sorted(maps.Keys(l.diffs)))
}

// reread reads a plan's lookup again, from where it was read before.
func (e *edition) reread(ctx context.Context, a *Action, l approval.Lookup) (any, error) {
	if _, err := e.unchanged(l.Uses, l.Destination, l.Account); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(a.lookups, func(configured lookup) bool { return configured.name == l.Name })
	if i < 0 {
		return nil, approval.Errorf(approval.CodeStale, "The action no longer has the lookup %s.", l.Name)
	}
	data, err := a.lookups[i].read(ctx, l.Arguments)
	value, _ := expr.Decode(data)
	return value, err
}

// checkPins returns CodeStale if any pinned value reads differently now.
func (e *edition) checkPins(ctx context.Context, a *Action, lookups []approval.Lookup) error {
	stale := &approval.Error{Code: approval.CodeStale}
	var changes []string
	for _, l := range lookups {
		if len(l.Pins) == 0 {
			continue
		}
		now, err := e.reread(ctx, a, l)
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
