//go:build outside

package e2e

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"syscall"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
	"github.com/assent/assent/store/postgres/pgtest"
)

// heldCommit is a step's COMMIT that a proxy has kept from the database. send passes it on, and drop hangs up.
type heldCommit struct{ send, drop func() }

// holdCommits returns the URL of a proxy to a database. The proxy holds each COMMIT that follows a step's receipt.
func holdCommits(t *testing.T, database string) (string, <-chan heldCommit) {
	address, err := url.Parse(database)
	Check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	t.Cleanup(func() { listener.Close() })
	target, held := address.Host, make(chan heldCommit, 1)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relayUntilCommit(client, target, held)
		}
	}()
	address.Host = listener.Addr().String()
	return address.String(), held
}

func relayUntilCommit(client net.Conn, target string, held chan<- heldCommit) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server) }()
	buffer, hasReceipt := make([]byte, 1<<16), false
	for n, err := client.Read(buffer); err == nil; n, err = client.Read(buffer) {
		hasReceipt = hasReceipt || bytes.Contains(buffer[:n], []byte("assent_receipts (key, result)"))
		if hasReceipt && bytes.Contains(buffer[:n], []byte("COMMIT")) {
			decided := make(chan bool)
			held <- heldCommit{send: func() { decided <- true }, drop: func() { decided <- false }}
			if <-decided {
				_, _ = server.Write(buffer[:n])
			}
			return
		}
		_, _ = server.Write(buffer[:n])
	}
}

func TestKillAroundAPostgresCommitEndsWithNoPerson(t *testing.T) {
	s := Install(t)
	database := pgtest.New(t).Database()
	proxied, held := holdCommits(t, database)
	k := newSQLKills(s, `url: "`+proxied+`"`, OpenPostgres(t, database))
	var commit heldCommit
	awaitCommit := func(Agent, Reply) { commit = <-held }

	Equal(t, "after a kill before the commit", k.payAndKill(insertPayment, awaitCommit, func() { commit.drop() }), "failed")

	during := k.payAndKill(insertPayment, awaitCommit, func() {
		Eventually(t, "Assent waits for the commit", func() bool { return k.exec("select count(*) from pg_locks where not granted") == "1" })
		commit.send()
	})
	Equal(t, "after a kill with the commit on its way", during, "succeeded")

	// The server is frozen first, so that it does not hear how the commit ended.
	after := k.payAndKill(insertPayment, func(Agent, Reply) {
		commit = <-held
		Check(t, k.Process.Process.Signal(syscall.SIGSTOP))
		commit.send()
		Eventually(t, "the commit lands", k.paid)
	}, func() {})
	Equal(t, "after a kill after the commit", after, "succeeded")
}
