package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/actions/tools"
)

// authority signs the tests' certificates. Their clients trust it, and nothing else.
var authority = func() tls.Certificate {
	pair := issue(&x509.Certificate{IsCA: true, BasicConstraintsValid: true, NotAfter: time.Now().Add(time.Hour), KeyUsage: x509.KeyUsageCertSign}, nil)
	roots := x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	http.DefaultTransport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: roots}
	return pair
}()

func issue(template *x509.Certificate, by *tls.Certificate) tls.Certificate {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if template.Subject.CommonName = rand.Text(); by == nil {
		by = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, _ := x509.CreateCertificate(rand.Reader, template, by.Leaf, key.Public(), by.PrivateKey)
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		panic(err)
	}
	return tls.Certificate{Leaf: leaf, PrivateKey: key}
}

func asPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func certify(host string, until time.Time) (cert, key string) {
	pair := issue(&x509.Certificate{DNSNames: []string{host}, NotAfter: until}, &authority)
	der, _ := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	return asPEM("CERTIFICATE", pair.Leaf.Raw), asPEM("PRIVATE KEY", der)
}

func (s *server) certify(host string, until time.Time) {
	cert, key := certify(host, until)
	s.write("cert.pem", cert)
	s.write("key.pem", key)
}

const withTLS = "tls: {cert_file: cert.pem, key_file: key.pem}\n"

func TestBuiltInTLSTakesUpARenewedCertificate(t *testing.T) {
	s, first := install(t), time.Now().Add(time.Hour).Truncate(time.Second)
	s.certify("localhost", first)
	plain, key := s.url, s.scraped()
	s.url = strings.Replace(plain, "http:", "https:", 1)
	s.edit("url: "+plain, withTLS+"url: "+s.url).start()
	served := func() time.Time {
		conn, err := tls.Dial("tcp", strings.TrimPrefix(s.url, "https://"), http.DefaultTransport.(*http.Transport).TLSClientConfig)
		check(t, err)
		defer conn.Close()
		equal(t, "protocol", conn.ConnectionState().NegotiatedProtocol, "h2")
		return conn.ConnectionState().PeerCertificates[0].NotAfter
	}
	bot, approver := s.agent(botKey), s.person(ana)
	equal(t, "status", bot.approved(approver, "call_shop", aRefund).Status, "succeeded")
	contains(t, approver.open("/").header.Get("Strict-Transport-Security"), "max-age")
	s.stranger().open(plain + "/login").is(http.StatusBadRequest)

	second := first.Add(time.Hour)
	cert, certKey := certify("localhost", second)
	s.write("cert.pem", cert)
	eventually(t, "half a renewal is noticed", func() bool {
		equal(t, "the old certificate is served", served().Equal(first), true)
		return strings.Contains(s.log.String(), "the last good certificate stays")
	})
	s.write("key.pem", certKey)
	eventually(t, "the new certificate is served", func() bool { return served().Equal(second) })
	equal(t, "its expiry", s.scrape(key)["certificate_expiry_timestamp_seconds"], float64(second.Unix()))
	equal(t, "status on the old connections", bot.approved(approver, "send_email", aMail).Status, "succeeded")
}

func TestCheckKnowsHowAssentIsReached(t *testing.T) {
	s := install(t)
	s.certify("other.example.com", time.Now().Add(-48*time.Hour))
	rest := strings.TrimPrefix(s.read("assent.yaml"), "url: "+s.url+"\n")
	const public = "url: https://assent.example.com\n"
	for settings, want := range map[string]string{
		"url: http://assent.example.com\ntrusted_proxies: [10.0.0.1]\n": "1: url: passwords and keys would cross the network",
		public + "listen: \":8470\"\n":                                  "2: listen: this would serve plain HTTP",
		public + "listen: 10.0.4.7:8470\ntrusted_proxies: []\n":         "2: listen: this would serve plain HTTP",
		public + "trusted_proxies: [nginx]\n":                           "2: trusted_proxies.1: expected the address",
		public + "trusted_proxies: [\"::1\", 0.0.0.0/0]\n":              "2: trusted_proxies.2: this would let any caller",
		public + withTLS:                                                  `2: tls: say where to listen too, as listen: ":443"`,
		"url: http://localhost:8470\n" + withTLS:                          "1: url: with tls, this starts with https",
		"tls: {cert_file: cert.pem}\n":                                    "1: tls: give both",
		"tls: {cert_file: key.pem, key_file: cert.pem}\n":                 "1: tls: expected a certificate chain and its key",
		"log_format: logfmt\n":                                            "1: log_format: expected text or json",
		"metrics: {key_sha256: hunter2}\n":                                "1: metrics.key_sha256: expected the 64 hex digits",
		fmt.Sprintf("metrics: {key_sha256: %q}\n", tools.KeyHash(botKey)): "1: metrics.key_sha256: the agent support-bot has the same key",
	} {
		s.write("assent.yaml", settings+rest)
		contains(t, s.fails("check"), "assent.yaml:"+want)
	}
	for settings, want := range map[string]string{
		withTLS:               "valid for other.example.com, not localhost.\nThe certificate expired on",
		public:                "No proxy is under trusted_proxies",
		"listen: \":8470\"\n": "Plain HTTP is served on :8470",
		public + "listen: \":8470\"\ntrusted_proxies: [10.0.4.0/24]\n": "is valid",
	} {
		s.write("assent.yaml", settings+rest)
		contains(t, s.succeeds("check"), want)
	}
}

func TestForwardedHeadersCountOnlyFromATrustedProxy(t *testing.T) {
	s := install(t)
	s.edit("url: "+s.url, "url: https://assent.example.com:443\ntrusted_proxies: [127.0.0.9]\nlisten: "+strings.Replace(s.url, "http://localhost", "127.0.0.1", 1)).start()
	guess := func(from string, headers ...string) int {
		return s.stranger().send(http.MethodPost, "/login", url.Values{"email": {ana}, "password": {"a wrong guess"}},
			append(headers, "X-Forwarded-For", "198.51.100.1, "+from, "Origin", "https://assent.example.com")...).status
	}
	for i := range 5 {
		equal(t, "a guess", guess(fmt.Sprint("203.0.113.", i), "X-Forwarded-Proto", "http"), http.StatusUnauthorized)
	}
	equal(t, "a guess that claims another address", guess("203.0.113.9"), http.StatusTooManyRequests)
	lacks(t, s.log.String(), "203.0.113.")

	s.edit("127.0.0.9", "127.0.0.1").restart()
	for range 5 {
		equal(t, "a guess", guess("203.0.113.1"), http.StatusUnauthorized)
	}
	equal(t, "another from there", guess("203.0.113.1"), http.StatusTooManyRequests)
	equal(t, "one from elsewhere", guess("203.0.113.2", "X-Forwarded-Proto", "https"), http.StatusUnauthorized)
	equal(t, "one that reached the proxy unencrypted", guess("203.0.113.2", "X-Forwarded-Proto", "http"), http.StatusForbidden)
	eventually(t, "the address is logged", func() bool { return strings.Contains(s.log.String(), "from=203.0.113.2") })
	contains(t, s.succeeds("export"), `"label":"trusted_proxies","was":"[127.0.0.9]","now":"[127.0.0.1]"`)
}

func TestAnAgentsKeyIsNotSentUnencrypted(t *testing.T) {
	t.Setenv("ASSENT_KEY", botKey)
	t.Setenv("ASSENT_URL", "http://assent.example.com")
	_, _, err := agentSettings()
	contains(t, fmt.Sprint(err), "unencrypted")
}
