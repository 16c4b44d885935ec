package approval

import "testing"

func TestWhoMaySeeDenyAndApproveUnderARuleWithAGroup(t *testing.T) {
	const user = "ana@example.com"
	approver := []Role{Approver}
	for name, c := range map[string]struct {
		person       Person
		notRequester bool
		// want is whether they may see, deny and approve it.
		want [3]bool
	}{
		"the barred requester, in the group":      {Person{user, approver, []string{"finance"}}, true, [3]bool{true, true, false}},
		"the barred requester, outside the group": {Person{user, approver, nil}, true, [3]bool{true, true, false}},
		"the barred requester, who only audits":   {Person{user, []Role{Auditor}, nil}, true, [3]bool{true, false, false}},
		"the barred requester, with no role":      {Person{Email: user}, true, [3]bool{}},
		"the requester under another rule":        {Person{user, approver, nil}, false, [3]bool{}},
		"somebody else, outside the group":        {Person{"joe@example.com", approver, nil}, true, [3]bool{}},
	} {
		r := &Request{User: user, Requirement: Requirement{NotRequester: c.notRequester, Quorums: []Quorum{{Approvals: 1, From: []string{"finance"}}}}}
		if got := [3]bool{c.person.maySee(r), c.person.MayDeny(r), c.person.MayApprove(r)}; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
