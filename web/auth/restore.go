package auth

import "github.com/assent/assent/approval"

// EndAllSessions is for a restored store, in which a session that has been ended since, or an
// invitation or a challenge that has been used, would work again. Challenges end with their seal.
func EndAllSessions(tx *approval.Tx) error {
	for c, err := range tx.AllCredentials() {
		if err != nil {
			return err
		} else if c.Kind == kindSession || c.Kind == kindInvitation || c.Kind == kindSeal {
			tx.Revoke(c.Key)
		}
	}
	return nil
}
