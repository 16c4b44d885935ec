//go:build outside

package e2e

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

	"github.com/assent/assent/cmd/assent/internal/datadir"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
	"github.com/assent/assent/store/postgres/pgtest"
)

// installReplica returns the first replica of an installation, on a cluster of its own.
func installReplica(t *testing.T) (_ *Server, _ *pgtest.Cluster, database string) {
	s := Install(t)
	cluster := pgtest.New(t)
	database = cluster.Database()
	return useDatabase(s, database), cluster, database
}

// useDatabase names a database, for the next start.
func useDatabase(s *Server, database string) *Server {
	s.T.Cleanup(func() { Lacks(s.T, s.Log.String()+s.Out.String()+s.Read("log.jsonl"), pgtest.Password) })
	return s.Edit("people:\n", fmt.Sprintf("database: %s\npeople:\n", database))
}

// replicaWithoutKeys installs the same config on another host, with its own address and no keys.
func replicaWithoutKeys(s *Server) *Server {
	other := s.Sibling()
	port := strings.TrimPrefix(other.URL, "http://localhost:")
	other.Write("assent.yaml", fmt.Sprintf("listen: 127.0.0.1:%s\ndata: assent-data\n%s", port, s.Read("assent.yaml")))
	s.T.Cleanup(func() { Lacks(s.T, other.Log.String(), pgtest.Password) })
	other.Write("workspace/report.txt", "first draft")
	return other
}

func newReplica(s *Server) *Server {
	other := replicaWithoutKeys(s)
	for _, name := range []string{datadir.LogKeyFile, datadir.AccountKeyFile} {
		other.Write(filepath.Join("assent-data", name), s.Read(filepath.Join("assent-data", name)))
	}
	return other
}

func sendSignal(s *Server, signal syscall.Signal) { Check(s.T, s.Process.Process.Signal(signal)) }

func isReady(s *Server) bool { return s.Stranger().Open("/readyz").Status == http.StatusOK }

// atReplica is the same browser, sent to another replica by a load balancer.
func atReplica(p Person, s *Server) Person {
	p.BaseURL = s.URL
	return p
}

// atAnyReplica makes a request's link lead to whichever replica opens it.
func atAnyReplica(r Reply) Reply {
	r.ApprovalURL = "/r/" + r.RequestID
	return r
}

// faultyLink leads to a database. Once armed with a text, it lets the commit that holds it arrive, and loses the reply.
type faultyLink struct{ armed atomic.Pointer[string] }

func newFaultyLink(t *testing.T, database string) (_ *faultyLink, through string) {
	to, err := url.Parse(database)
	Check(t, err)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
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
