//go:build outside

package main

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/assent/assent/store/postgres/pgtest"
)

// installReplica returns the first replica of an installation, on a cluster of its own.
func installReplica(t *testing.T) (_ *server, _ *pgtest.Cluster, database string) {
	s := install(t)
	cluster := pgtest.New(t)
	database = cluster.Database()
	return s.use(database), cluster, database
}

// use names a database, for the next start.
func (s *server) use(database string) *server {
	s.t.Cleanup(func() { lacks(s.t, s.log.String()+s.out.String()+s.read("log.jsonl"), pgtest.Password) })
	return s.edit("people:\n", fmt.Sprintf("database: %s\npeople:\n", database))
}

// stranded installs the same config on another host, with its own address and no keys.
func (s *server) stranded() *server {
	port := unusedPort(s.t)
	other := &server{t: s.t, dir: s.t.TempDir(), url: fmt.Sprint("http://localhost:", port), shop: s.shop}
	other.write("assent.yaml", fmt.Sprintf("listen: 127.0.0.1:%d\ndata: assent-data\n%s", port, s.read("assent.yaml")))
	s.t.Cleanup(func() { lacks(s.t, other.log.String(), pgtest.Password) })
	other.write("workspace/report.txt", "first draft")
	return other
}

func (s *server) replica() *server {
	other := s.stranded()
	for _, name := range []string{logKeyFile, accountKeyFile} {
		other.write(filepath.Join("assent-data", name), s.read(filepath.Join("assent-data", name)))
	}
	return other
}

func (s *server) signal(signal syscall.Signal) { check(s.t, s.process.Process.Signal(signal)) }

func (s *server) ready() bool { return s.stranger().open("/readyz").status == http.StatusOK }

// at is the same browser, sent to another replica by a load balancer.
func (p person) at(s *server) person {
	p.base = s.url
	return p
}

// anywhere makes a request's link lead to whichever replica opens it.
func anywhere(r reply) reply {
	r.URL = "/r/" + r.ID
	return r
}

// faultyLink leads to a database. Once armed with a text, it lets the commit that holds it arrive, and loses the reply.
type faultyLink struct{ armed atomic.Pointer[string] }

func newFaultyLink(t *testing.T, database string) (_ *faultyLink, through string) {
	to, err := url.Parse(database)
	check(t, err)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { l.Close() })
	link := new(faultyLink)
	go func() {
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			go link.carry(client, to.Host)
		}
	}()
	return link, strings.Replace(database, to.Host, l.Addr().String(), 1)
}

func (l *faultyLink) carry(client net.Conn, to string) {
	defer client.Close()
	server, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	defer server.Close()
	var doomed atomic.Bool
	go relay(server, client, func(sent []byte) bool {
		if text := l.armed.Load(); text != nil && bytes.Contains(sent, []byte(*text)) && l.armed.CompareAndSwap(text, nil) {
			doomed.Store(true)
		}
		return true
	})
	relay(client, server, func(reply []byte) bool { return !doomed.Load() || !bytes.Contains(reply, []byte("COMMIT")) })
}

func relay(to, from net.Conn, pass func([]byte) bool) {
	defer to.Close()
	for buf := make([]byte, 1<<20); ; {
		n, err := from.Read(buf)
		if err != nil || !pass(buf[:n]) {
			return
		} else if _, err := to.Write(buf[:n]); err != nil {
			return
		}
	}
}
