//go:build outside

package main

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"
)

// behindNginx puts the server behind the manual's own nginx config, with only addresses and paths changed.
func (s *server) behindNginx() *server {
	t := s.t
	manual, err := os.ReadFile("../../docs/deploy/nginx.conf")
	check(t, err)
	inner, port := strings.Replace(s.url, "http://localhost", "127.0.0.1", 1), unusedPort(t)
	outer := fmt.Sprint("localhost:", port)
	s.certify("localhost", time.Now().Add(time.Hour))
	s.write("nginx.conf", `daemon off; master_process off; pid nginx.pid; events {} http {
		client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path unused; uwsgi_temp_path unused; scgi_temp_path unused;
		`+strings.NewReplacer("127.0.0.1:8470", inner, "listen 443", fmt.Sprint("listen 127.0.0.1:", port),
		"/etc/letsencrypt/live/assent.example.com/fullchain.pem", "cert.pem", "/etc/letsencrypt/live/assent.example.com/privkey.pem", "key.pem",
		"assent.example.com", "localhost").Replace(string(manual))+"}")
	nginx := exec.CommandContext(t.Context(), need(t, "nginx"), "-p", s.dir, "-c", filepath.Join(s.dir, "nginx.conf"), "-e", "stderr")
	nginx.Stderr = &s.log
	check(t, nginx.Start())
	t.Cleanup(func() { _ = nginx.Wait() })
	eventually(t, "nginx starts", func() bool { return s.read("nginx.pid") != "" })

	s.edit("url: "+s.url, "url: https://"+outer+"\nlisten: "+inner+"\ntrusted_proxies: [127.0.0.1]")
	s.url = "https://" + outer
	return s
}

func TestTheMainJobBehindNginx(t *testing.T) {
	s, b := install(t).behindNginx(), newBrowser(t)
	_, err := chromedp.Call(b.ctx, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
	check(t, err)
	s.doTheMainJob(b)
}

func TestLargeCallsAndAWaitingScriptGetThroughNginx(t *testing.T) {
	s := install(t).behindNginx().start()
	s.write("authority.pem", asPEM("CERTIFICATE", authority.Leaf.Raw))
	mailOf := func(size int) *exec.Cmd {
		cmd := s.command("request", "send_email", "-")
		cmd.Env = append(cmd.Env, "SSL_CERT_FILE=authority.pem")
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"to": ["ada@example.com"], "subject": "Scan", "text": "Attached.",
			"attachments": [{"filename": "scan.pdf", "content_base64": %q}]}`, base64.StdEncoding.EncodeToString(make([]byte, size/4*3))))
		return cmd
	}
	var link buffer
	script := mailOf(2 << 20) // twice what nginx takes by default
	script.Stderr = &link
	check(t, script.Start())
	eventually(t, "the link is printed", func() bool { return strings.Contains(link.String(), "/r/") })
	s.person(ana).open(match(t, `https://\S+`, link.String())).press("Approve")
	check(t, script.Wait())
	equal(t, "mails", len(s.mails()), 1)

	refusal, _ := mailOf(16 << 20).CombinedOutput()
	contains(t, string(refusal), "limit of 16 MiB")
}

func TestBehindNginxEverybodyHasTheirOwnAddress(t *testing.T) {
	s := install(t).behindNginx()
	s.stranger().open(s.invite(lee)).is(http.StatusBadGateway)
	s.stranger().open("/login").is(http.StatusBadGateway)
	eventually(t, "nginx logs the failure", func() bool { return strings.Contains(s.log.String(), "GET /login") })
	lacks(t, s.log.String(), "/invite/")

	s.start().person(ana)
	signIn := func(from byte, password string) page {
		p := s.stranger()
		p.client.Transport = &http.Transport{
			TLSClientConfig: &tls.Config{RootCAs: http.DefaultTransport.(*http.Transport).TLSClientConfig.RootCAs},
			DialContext:     (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, from)}}).DialContext,
		}
		return p.send(http.MethodPost, "/login", url.Values{"email": {ana}, "password": {password}, "next": {"/account"}}, "X-Forwarded-For", "203.0.113.1")
	}
	for range 5 {
		signIn(2, "a wrong guess").is(http.StatusUnauthorized)
	}
	signIn(2, password).is(http.StatusTooManyRequests)
	lacks(t, signIn(3, password).is(http.StatusOK, "127.0.0.3").source, "203.0.113.1")
	s.stranger().open("/metrics").is(http.StatusUnauthorized) // although nginx connects from loopback
}
