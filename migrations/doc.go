// Package migrations brings a store to the format that this binary uses. Packages store/bolt and
// store/postgres call it when they open a store.
//
// Steps are numbered and forward-only: once released, a step is never changed, and a new format is a
// new step. The steps for a bbolt file are in bolt.go, and those for PostgreSQL in postgres/*.sql.
package migrations
