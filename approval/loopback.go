package approval

import (
	"net/netip"
	"strings"
)

// IsLoopback reports whether a host, given without port or brackets, is localhost or a loopback
// address. It looks up no name, since the answer could change before the name is used.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	if err != nil {
		return strings.EqualFold(host, "localhost")
	}
	return ip.IsLoopback()
}
