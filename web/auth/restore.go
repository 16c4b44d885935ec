package auth

import "github.com/assent/assent/approval"

// EndAllSessions revokes every session and invitation, and the key that challenges depend on. Call it on a
// restored store, in which those that were ended or used since the backup would work again.
func EndAllSessions(tx *approval.Tx) error {
	for c, err := range tx.AllCredentials() {
		if err != nil {
			return err
		}
		if c.Kind == kindSession || c.Kind == kindInvitation || c.Kind == kindChallengeKey {
			tx.Revoke(c.Key)
		}
	}
	return nil
}
