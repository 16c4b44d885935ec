package approval

import "slices"

// MayApprove reports whether the person's approval of the request would count. Such a person may also edit it.
func (p Person) MayApprove(r *Request) bool { return r.Requirement.eligible(p, r.User) }

// MayDeny reports whether the person may deny the request. An approver whom not_requester bars from approving
// may, whatever their groups: saying no is safe.
func (p Person) MayDeny(r *Request) bool {
	barred := r.Requirement.NotRequester && r.User != "" && p.Email == r.User
	return r.Requirement.inSomeQuorum(p) || barred && p.Has(Approver)
}

// MaySettle reports whether the person may say what became of the request's step in doubt.
func (p Person) MaySettle(r *Request) bool { return p.MayApprove(r) || p.Has(Admin) }

// maySee reports whether the person may read the request. An approver whose own edit has handed the request
// to others still may.
func (p Person) maySee(r *Request) bool {
	return p.ReadsAll() || p.MayDeny(r) || p.Has(Approver) && slices.ContainsFunc(r.Edits, func(e Edit) bool { return e.Person == p.Email })
}

// Awaits reports whether the request needs something that the person can give.
func (r *Request) Awaits(p Person) bool {
	return r.State == Pending && p.MayApprove(r) && !r.ApprovedBy(p.Email) || r.State == Unknown && !r.Accepted() && p.MaySettle(r)
}
