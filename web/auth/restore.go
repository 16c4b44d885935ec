package auth

import "github.com/assent/assent/approval"

// EndAllSessions is for a restored store, in which a session that has been ended since, or an
// invitation that has been used, would work again.
func EndAllSessions(tx *approval.Tx) error {
	for c, err := range tx.AllCredentials() {
		if err != nil {
			return err
		} else if c.Kind == kindSession || c.Kind == kindInvitation {
			tx.Revoke(c.Key)
		}
	}
	return nil
}
