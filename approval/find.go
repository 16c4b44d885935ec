package approval

// find returns the request with a unique term, or nil.
func find(rd Reader, t Term) (*Request, error) {
	r, _, err := first(rd.Requests(t, Newest))
	return r, err
}

var errNoRequest = Errorf(CodeNotFound, "There is no such request.")

// mustFind returns the request with that id, or errNoRequest.
func mustFind(rd Reader, id string) (*Request, error) {
	r, err := find(rd, byID(id))
	if err == nil && r == nil {
		err = errNoRequest
	}
	return r, err
}

// findFor is mustFind for a person, who must be allowed to see the request.
func findFor(rd Reader, p Person, id string) (*Request, error) {
	r, err := mustFind(rd, id)
	if err == nil && !p.maySee(r) {
		return nil, errNotEligible(p, r)
	}
	return r, err
}
