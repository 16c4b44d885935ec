package approval

import (
	"encoding/json"

	"github.com/assent/assent/approval/audit"
)

// frozenPlan is a plan as the log holds it. Its digest is computed from those bytes, never copied,
// so that a vote cannot be attached to anything but what was read.
type frozenPlan struct {
	*Plan
	data   json.RawMessage
	digest string
}

// freeze encodes a plan as it will be stored, and computes its digest.
func freeze(plan *Plan) (frozenPlan, error) {
	stored, err := cutFiles(plan)
	if err != nil {
		return frozenPlan{}, err
	}
	data, err := Encode(stored)
	return frozenPlan{plan, data, digestOf(data)}, err
}

func readPlan(log audit.Log, r *Request) (frozenPlan, error) { return readPlanAt(log, r.PlanEntry) }

func readPlanAt(log audit.Log, index int64) (frozenPlan, error) {
	d, err := readDetail(log, index)
	if err != nil {
		return frozenPlan{}, err
	}
	var stored storedPlan
	if err := Decode(d.Plan, &stored); err != nil {
		return frozenPlan{}, err
	}
	plan, err := stored.restoreFiles()
	return frozenPlan{plan, d.Plan, digestOf(d.Plan)}, err
}
