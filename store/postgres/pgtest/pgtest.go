//go:build outside

// Package pgtest runs throwaway PostgreSQL clusters for tests.
package pgtest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Password is the password of the role in every URL. The role owns its database and is no superuser.
const Password = "db-secret-5c1e07"

// Cluster is a server on loopback, which ends with its test.
type Cluster struct {
	t         testing.TB
	bin, dir  string
	port      int
	owner     *syscall.Credential
	crash     func()
	databases atomic.Int32
}

// describeBuild returns what pg_config says of the installed PostgreSQL. The first line has the folder of its programs.
var describeBuild = sync.OnceValues(func() ([]byte, error) { return exec.Command("pg_config").Output() })

// New starts a cluster. It needs the pg_config of PostgreSQL 15 or later on the PATH.
func New(t testing.TB) *Cluster {
	c := &Cluster{t: t, port: unusedPort()}
	build, err := describeBuild()
	c.must(err)
	c.bin = strings.TrimPrefix(strings.Split(string(build), "\n")[0], "BINDIR = ")
	c.dir, err = os.MkdirTemp("", "pgtest") // another user must be able to reach it
	c.must(err)
	t.Cleanup(func() {
		c.Crash()
		os.RemoveAll(c.dir)
	})
	if os.Geteuid() == 0 { // as which PostgreSQL does not run
		nobody, err := user.Lookup("nobody")
		c.must(err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		c.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		c.must(os.Chown(c.dir, uid, gid))
	}
	c.initialize(build)
	c.Start()
	return c
}

var lastPort atomic.Int32

// unusedPort returns a free port below the ephemeral range, so that no connection takes the port during a restart.
func unusedPort() int {
	for {
		port := 30_100 + (os.Getpid()*40+int(lastPort.Add(1)))%2600
		if l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			l.Close()
			return port
		}
	}
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *Cluster) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.SysProcAttr = c.dir, &syscall.SysProcAttr{Credential: c.owner}
	return cmd
}

func (c *Cluster) run(name string, args ...string) {
	c.t.Helper()
	if out, err := c.command(name, args...).CombinedOutput(); err != nil {
		c.t.Fatalf("%s: %v\n%s", name, err, out)
	}
}

func (c *Cluster) admin() string { return fmt.Sprintf("host=%s port=%d user=postgres", c.dir, c.port) }

// Start starts the server, and returns once it answers.
func (c *Cluster) Start() {
	c.t.Helper()
	// The shell ends the server when its input closes, even if the test was killed.
	cmd := c.command("sh", "-c", `"$@" 2>>log & read _; kill -QUIT $!; wait`, "sh",
		filepath.Join(c.bin, "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(c.port), "-k", c.dir,
		"-c", "shared_buffers=32MB", "-c", "max_connections=300", "-c", "max_wal_size=1GB",
		// A test crashes only the server, so no page is torn, and a cluster does not live long enough to need a vacuum.
		"-c", "fsync=off", "-c", "full_page_writes=off", "-c", "wal_init_zero=off", "-c", "autovacuum=off")
	input, err := cmd.StdinPipe()
	c.must(err)
	c.must(cmd.Start())
	c.crash = func() {
		input.Close()
		_ = cmd.Wait()
	}
	for limit := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := pgx.Connect(context.Background(), c.admin())
		if err == nil {
			conn.Close(context.Background())
			return
		}
		if time.Now().After(limit) {
			log, _ := os.ReadFile(filepath.Join(c.dir, "log"))
			c.t.Fatalf("%v\n%s", err, log)
		}
	}
}

// Crash stops the server immediately, with no checkpoint.
func (c *Cluster) Crash() {
	if c.crash != nil {
		c.crash()
		c.crash = nil
	}
}

// Snapshot copies the cluster's files. The returned function puts the copy back, as a point-in-time recovery would.
func (c *Cluster) Snapshot() (rewind func()) {
	offline := func(script string) {
		c.Crash()
		c.run("sh", "-c", script)
		c.Start()
	}
	offline("cp -Rp data snapshot")
	return func() { offline("rm -r data && cp -Rp snapshot data") }
}

// Database creates an empty database, and returns its URL.
func (c *Cluster) Database() string {
	name := fmt.Sprint("db", c.databases.Add(1))
	c.Exec(c.admin(), "CREATE DATABASE "+name+" OWNER assent STRATEGY FILE_COPY") // the quicker way for a small template
	return fmt.Sprintf("postgres://assent:%s@127.0.0.1:%d/%s?sslmode=disable", Password, c.port, name)
}

// Dump copies a database with pg_dump and pg_restore, and returns the copy's URL.
func (c *Cluster) Dump(url string) string {
	to := c.Database()
	c.run(filepath.Join(c.bin, "pg_dump"), "--format=custom", "--file=dump", url)
	c.run(filepath.Join(c.bin, "pg_restore"), "--single-transaction", "--dbname="+to, "dump")
	return to
}

// Exec runs SQL on a connection of its own, and returns the first value that it selects, as text.
func (c *Cluster) Exec(url, sql string) string {
	c.t.Helper()
	conn, err := pgx.Connect(context.Background(), url)
	c.must(err)
	defer conn.Close(context.Background())
	results, err := conn.PgConn().Exec(context.Background(), sql).ReadAll()
	c.must(err)
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}

// AsSuperuser returns a URL with which the superuser reaches the same database as url.
func (c *Cluster) AsSuperuser(url string) string {
	config, err := pgx.ParseConfig(url)
	c.must(err)
	return fmt.Sprintf("postgres://postgres@/%s?host=%s&port=%d", config.Database, c.dir, c.port)
}
