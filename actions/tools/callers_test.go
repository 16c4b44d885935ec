package tools

import (
	"testing"

	"github.com/assent/assent/approval"
)

func TestACallerIsKeptOnlyWhileItHasACallInProgress(t *testing.T) {
	t.Parallel()
	var all callers
	kim := approval.Agent{Name: "host", Subject: "kim"}
	first, leaveFirst := all.enter(kim, 1)
	_, leaveSecond := all.enter(kim, 1)
	leaveFirst()
	third, leaveThird := all.enter(kim, 1)
	if third != first {
		t.Error("a caller with a call in progress got new limits")
	}
	leaveSecond()
	leaveThird()
	if len(all.byID) != 0 {
		t.Errorf("idle callers are kept: %v", all.byID)
	}
}
