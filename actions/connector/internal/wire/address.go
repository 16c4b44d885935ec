package wire

import (
	"cmp"
	"net"
	"net/url"

	"golang.org/x/net/idna"
)

// Address returns the host and port to which a request for an http or https URL connects.
func Address(u *url.URL) string {
	host := u.Hostname()
	if ascii, err := idna.Lookup.ToASCII(host); err == nil { // as net/http does
		host = ascii
	}
	return net.JoinHostPort(host, cmp.Or(u.Port(), u.Scheme)) // a scheme is also its port's name
}
