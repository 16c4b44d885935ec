package main

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/assent/assent/actions"
)

// checkAddresses lets url and listen each follow the other's port, when only one is given.
func (c *config) checkAddresses() {
	scheme, port := "http", strconv.Itoa(defaultPort)
	if c.TLS != nil {
		scheme = "https"
	}
	if c.Listen != "" {
		_, port, _ = net.SplitHostPort(c.Listen)
		if !validPort(port) {
			c.doc.wrong(keyPath{"listen"}, "expected a host and a port from 1 to 65535, such as 127.0.0.1:8470")
			return
		}
	}
	u, err := url.Parse(strings.TrimSuffix(cmp.Or(c.URL, scheme+"://localhost:"+port), "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || !validPort(cmp.Or(u.Port(), port)) ||
		*u != (url.URL{Scheme: u.Scheme, Host: u.Host}) {
		c.doc.wrong(keyPath{"url"}, "expected the address that people open, with no path, such as http://localhost:8470 or https://assent.example.com")
		return
	}
	if u.Scheme == scheme {
		port = cmp.Or(u.Port(), port)
	}
	// Browsers leave the usual port out of an origin.
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	c.url = u
	c.checkProxies()
	c.checkEncryption()
	c.URL, c.Listen = u.String(), cmp.Or(c.Listen, "127.0.0.1:"+port)
}

func validPort(port string) bool {
	n, err := strconv.ParseUint(port, 10, 16)
	return err == nil && n > 0
}

func (c *config) checkProxies() {
	for i, text := range c.TrustedProxies {
		network, err := netip.ParsePrefix(text)
		if ip, notOne := netip.ParseAddr(text); notOne == nil {
			network, err = ip.Prefix(ip.BitLen())
		}
		switch path := (keyPath{"trusted_proxies", strconv.Itoa(i + 1)}); {
		case err != nil || network.Addr().Is4In6():
			c.doc.wrong(path, "expected the address that the proxy connects from, or its network, such as 127.0.0.1 or 10.0.4.0/24")
		case network.Bits() == 0:
			c.doc.wrong(path, "this would let any caller say where it comes from; name only the proxies")
		}
		c.proxies = append(c.proxies, network.Masked())
	}
}

func (c *config) checkEncryption() {
	public := actions.RemoteHost(c.url.Hostname()) != ""
	switch https := c.url.Scheme == "https"; {
	case !https && public:
		c.doc.wrong(keyPath{"url"}, "passwords and keys would cross the network unencrypted; use https, with tls here or a reverse proxy in front of Assent")
	case c.TLS == nil:
		if https && c.listensPublicly() && len(c.proxies) == 0 {
			c.doc.wrong(keyPath{"listen"}, "this would serve plain HTTP to the network; add tls, or name the reverse proxy under trusted_proxies, or listen on 127.0.0.1")
		}
	case !https:
		c.doc.wrong(keyPath{"url"}, "with tls, this starts with https://")
	case c.TLS.CertFile == "" || c.TLS.KeyFile == "":
		c.doc.wrong(keyPath{"tls"}, "give both cert_file and key_file")
	case public && c.Listen == "":
		c.doc.wrong(keyPath{"tls"}, `say where to listen too, as listen: ":%s" for every address of this machine`, cmp.Or(c.url.Port(), "443"))
	}
}

func (c *config) listensPublicly() bool {
	host, _, _ := net.SplitHostPort(c.Listen)
	return c.Listen != "" && (host == "" || actions.RemoteHost(host) != "")
}

func (c *config) networkRemarks() (remarks []string) {
	if c.url.Scheme == "https" {
		if c.TLS == nil && len(c.proxies) == 0 {
			return []string{"No proxy is under trusted_proxies, so all sign-ins count as coming from one address, and share its limit on tries."}
		}
		return nil
	}
	if _, port, _ := net.SplitHostPort(c.Listen); cmp.Or(c.url.Port(), "80") != port {
		remarks = append(remarks, fmt.Sprintf("Links lead to %s, but listen has port %s. They work only if something forwards them.", c.URL, port))
	}
	if c.listensPublicly() {
		remarks = append(remarks, fmt.Sprintf("Plain HTTP is served on %s. That is safe only if nothing but this machine can reach it, as in a container.", c.Listen))
	}
	return remarks
}
