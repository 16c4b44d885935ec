package web

import (
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
)

// clientAddress returns the extractor of the client's IP address. It reads X-Forwarded-For from the end,
// for as long as a trusted proxy wrote it.
func (s site) clientAddress() echo.IPExtractor {
	options := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, p := range s.TrustedProxies {
		options = append(options, echo.TrustIPRange(&net.IPNet{IP: p.Addr().AsSlice(), Mask: net.CIDRMask(p.Bits(), p.Addr().BitLen())}))
	}
	return echo.ExtractIPFromXFFHeader(options...)
}

var errPlainHTTP = echo.NewHTTPError(http.StatusForbidden, "Nothing was done: that came over plain HTTP. Use the https address; a proxy has to be under trusted_proxies in the config.")

// checkEncrypted refuses plain HTTP on an https site, whether it came past the proxy or through it.
func (s site) checkEncrypted(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if s.secure() && !isProbe(c) && !s.encrypted(c.Request()) {
			return errPlainHTTP
		}
		return next(c)
	}
}

// encrypted reports whether a request came over TLS or loopback, or from a trusted proxy that does not
// report plain HTTP.
func (s site) encrypted(r *http.Request) bool {
	from, _ := netip.ParseAddrPort(r.RemoteAddr)
	peer := from.Addr().Unmap().WithZone("")
	if !slices.ContainsFunc(s.TrustedProxies, func(p netip.Prefix) bool { return p.Contains(peer) }) {
		return r.TLS != nil || peer.IsLoopback()
	}
	// The first is the client's own. A proxy that only unwraps TLS sends none.
	scheme, _, _ := strings.Cut(r.Header.Get("X-Forwarded-Proto"), ",")
	return !strings.EqualFold(strings.TrimSpace(scheme), "http")
}
