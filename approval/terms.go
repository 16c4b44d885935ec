package approval

import (
	"net/url"
	"slices"
	"strings"
)

// Term is a key under which a store indexes requests. Terms are part of the stored format.
type Term string

// Terms returns every term under which the request can be found.
func (r *Request) Terms() []Term {
	owner := Agent{Name: r.Agent, User: r.User, Subject: r.Subject}
	terms := []Term{
		everything, byID(r.ID), byToken(r.Token), byState(r.State),
		byOwner(owner), byOwnerState(owner, r.State), byOwnerAction(owner, r.Action),
	}
	for _, target := range r.Targets {
		terms = append(terms, byTarget(target, r.State.weight()))
	}
	if r.State.Open() {
		terms = append(terms, openByAgent(owner))
	}
	// Requests that came to nothing have no bearing on a later one with the same arguments.
	if !r.State.CameToNothing() {
		terms = append(terms, r.sameTerms()...)
	}
	if r.Accepted() {
		terms = append(terms, accepted, notForAll)
	} else if q := r.Requirement; slices.Contains(needsPerson, r.State) && (q.Quorums != nil || q.NotRequester || r.State == Pending && r.Votes != nil) {
		terms = append(terms, notForAll)
	}
	return terms
}

// sameTerms returns those of the arguments that the request answers to, the edited ones first.
func (r *Request) sameTerms() (terms []Term) {
	for _, fingerprint := range slices.Compact([]string{r.EditedFingerprint, r.Fingerprint}) {
		if fingerprint != "" {
			terms = append(terms, byFingerprint(fingerprint))
		}
	}
	return terms
}

const (
	everything Term = "all"
	// accepted has the requests that are Accepted.
	accepted Term = "accepted"
	// notForAll has the pending and unknown requests that do not wait for every approver.
	notForAll Term = "not-for-all"
)

// term escapes its parts, which can be an agent's text, so that it is printable and has one reading.
func term(parts ...string) Term {
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return Term(strings.Join(parts, "/"))
}

func byID(id string) Term                { return term("id", id) }
func byToken(token string) Term          { return term("token", token) }
func byFingerprint(f string) Term        { return term("same", f) }
func byTarget(t, weight string) Term     { return term("target", digestOf([]byte(t))[:32], weight) }
func byState(s State) Term               { return term("state", string(s)) }
func byOwner(a Agent) Term               { return term("owner", a.Name, a.account()) }
func byOwnerState(a Agent, s State) Term { return term("owner-state", a.Name, a.account(), string(s)) }
func byOwnerAction(a Agent, action string) Term {
	return term("owner-action", a.Name, a.account(), action)
}
func openByAgent(a Agent) Term { return term("open", a.allowance()) }
