// Package wire has what the connectors that speak HTTP share.
package wire

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/assent/assent/actions"
)

// NewTransport returns a transport that never repeats a request, as net/http would on a reused
// connection or over HTTP/2. It uses no proxy, and being no http.Client, follows no redirect.
func NewTransport(site actions.Site, base *url.URL, caFile string) (*http.Transport, error) {
	trusted, err := roots(site, base, caFile)
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Transport{Protocols: &protocols, DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: trusted}}, err
}

// roots returns nil for the system's certificates.
func roots(site actions.Site, base *url.URL, name string) (*x509.CertPool, error) {
	switch {
	case name == "":
		return nil, nil
	case base.Scheme != "https":
		return nil, actions.Mistakef("ca_file", "it has no effect on an http URL; use https, or remove ca_file")
	case !filepath.IsAbs(name):
		name = filepath.Join(site.Dir, name)
	}
	pem, err := os.ReadFile(name)
	if err != nil {
		return nil, actions.Mistakef("ca_file", "%v; name a readable file of PEM certificates", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, actions.Mistakef("ca_file", "%s holds no certificate; name a file with a BEGIN CERTIFICATE block", name)
	}
	return pool, nil
}
