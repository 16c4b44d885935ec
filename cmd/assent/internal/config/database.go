package config

import (
	"github.com/assent/assent/cmd/assent/internal/yamlstrict"
	"github.com/assent/assent/store/postgres"
)

// HasDatabase reports whether the store is in PostgreSQL, and not in a file.
func (f *File) HasDatabase() bool { return f.deferred.Database != nil }

// DatabaseAddress returns the database's address, for which the environment must have its secrets.
func (f *File) DatabaseAddress() (postgres.Address, error) {
	doc, path := f.doc.Fork(), yamlstrict.Path{"database"}
	var url string
	doc.Decode(f.deferred.Database, path, &url)
	if err := doc.Err(); err != nil {
		return postgres.Address{}, err
	}
	address, err := postgres.ParseAddress(url)
	if err != nil {
		doc.Mistakef(path, "%v", err)
	}
	return address, doc.Err()
}
