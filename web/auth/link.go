package auth

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/approval"
)

// admit saves what the provider said, and returns who that makes the person: the zero Person if
// they have no role. An address stays with the first account that signs in under it, and an account
// with its first address. Only an invitation changes either, since rules tell people apart by address.
func (a *Accounts) admit(tx *approval.Tx, said claims, t trip) (nobody approval.Person, _ error) {
	refuse := func(format string, args ...any) error {
		return approval.Errorf(approval.CodeForbidden, "%s %s", a.provider.Name, fmt.Sprintf(format, args...))
	}
	const askForInvitation = " Ask the operator for an invitation to that address."
	email, ok := approval.ParseProviderEmail(said.Email)
	if !ok {
		return nobody, refuse("gave no plain email address for you. Ask the operator to have it send the email claim.")
	}
	all, err := a.identities(tx)
	if err != nil {
		return nobody, err
	}
	var own *record[identity]
	var rivals []record[identity]
	for _, id := range all {
		if sameAccount, sameAddress := id.data.Subject == said.Subject, id.data.Email == email; sameAccount && sameAddress {
			own = &id
		} else if sameAccount || sameAddress {
			rivals = append(rivals, id)
		}
	}
	verified := said.Verified == nil && a.provider.TrustEmail || said.Verified != nil && bool(*said.Verified)
	switch {
	case t.Invitation != "":
		if i, err := a.invitation(tx, t.Invitation); err != nil {
			return nobody, err
		} else if i.Email != email {
			return nobody, refuse("knows you as %s, but the invitation is for %s.", email, i.Email)
		}
	case len(rivals) > 0 && rivals[0].data.Email == email:
		return nobody, refuse("knows you as %s, but that address belongs to another of its accounts here."+askForInvitation, email)
	case len(rivals) > 0:
		return nobody, refuse("now knows you as %s, which is not the address that you had."+askForInvitation, email)
	case own == nil && !verified:
		return nobody, refuse("did not say that %s is verified as yours."+askForInvitation, email)
	}

	person, groups := a.merged(email, said.groups), union(said.groups, nil)
	if person.Email == "" && own == nil {
		return nobody, nil // a stranger leaves nothing in the store
	}
	if err := a.spend(tx, email, t.Nonce, t.purpose()); err != nil {
		return nobody, err
	}
	var errs []error
	log := func(event approval.EventType, about, note string) {
		errs = append(errs, tx.Log(approval.Event{Type: event, Actor: approval.Person{Email: email}.Actor(), Detail: approval.Detail{Person: about, Note: note}}))
	}
	if t.Invitation != "" && person.Email != "" {
		errs = append(errs, startOver(tx, email))
		for _, id := range rivals {
			tx.Revoke(id.Key)
			errs = append(errs, endSessions(tx, id.data.Email, func(s record[sessionData]) bool { return s.data.Method == kindIdentity }))
			log(approval.EventUnlinked, id.data.Email, id.data.account())
		}
	}
	if own == nil {
		own = &record[identity]{
			approval.Credential{Key: keyOf(kindIdentity, email), Kind: kindIdentity, Person: everybody, Created: tx.Now},
			identity{Email: email, Issuer: a.provider.Issuer, Subject: said.Subject},
		}
		log(approval.EventLinked, email, own.data.account())
	}
	if !slices.Equal(own.data.Groups, groups) {
		log(approval.EventGroupsChanged, email, strings.Join(groups, ", "))
	}
	own.data.Groups, own.data.Said = groups, tx.Now
	return person, errors.Join(append(errs, own.save(tx))...)
}

func (id identity) account() string { return fmt.Sprintf("%s at %s", id.Subject, id.Issuer) }
