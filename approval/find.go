package approval

import "iter"

// find returns the request with a unique term, or nil.
func find(rd Reader, t Term) (*Request, error) {
	r, _, err := first(rd.Requests(t, Newest))
	return r, err
}

var errNoRequest = Errorf(CodeNotFound, "There is no such request.")

// findByID returns the request with that id, or errNoRequest.
func findByID(rd Reader, id string) (*Request, error) {
	r, err := find(rd, byID(id))
	if err == nil && r == nil {
		err = errNoRequest
	}
	return r, err
}

// findFor returns the request with that id, if the person may see it.
func findFor(rd Reader, p Person, id string) (*Request, error) {
	r, err := findByID(rd, id)
	if err == nil && !p.maySee(r) {
		return nil, errNotEligible(p, r)
	}
	return r, err
}

// first returns a sequence's first value, if it has one.
func first[T any](seq iter.Seq2[T, error]) (value T, found bool, _ error) {
	for value, err := range seq {
		return value, err == nil, err
	}
	return value, false, nil
}
