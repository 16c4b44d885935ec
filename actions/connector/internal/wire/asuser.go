package wire

import (
	"net/http"
	"net/url"

	"github.com/assent/assent/actions"
)

// CheckAsUser refuses settings that would expose a user's token, or replace it.
func CheckAsUser(site actions.Site, to *url.URL, header http.Header) error {
	switch {
	case site.AsUser == nil:
	case header.Get("Authorization") != "":
		return actions.Mistakef("headers", "with as_user, Authorization is the user's token; remove that header")
	case to.Scheme != "https" && actions.RemoteHost(to.Hostname()) != "":
		return actions.Mistakef("as_user", "users' tokens would cross the network unencrypted; give the connector an https URL")
	}
	return nil
}

// WithBearer returns a copy of header that carries the token, if there is one.
func WithBearer(header http.Header, token string) http.Header {
	header = header.Clone()
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return header
}
