package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/assent/assent/actions/tools"
)

// The tests in this package drive the built binary. This file starts and stops it.

var (
	binary string
	race   bool // whether it has the race detector
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "assent")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "assent")
	info, _ := debug.ReadBuildInfo()
	race = slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	if out, err := exec.Command("go", "build", fmt.Sprint("-race=", race), "-o", binary, ".").CombinedOutput(); err != nil {
		panic(string(out))
	}
	m.Run()
}

const (
	botKey, otherKey = "assent_support_bot_key", "assent_other_bot_key"
	shopSecret       = "shop-secret-7f3a91"

	ana, lee, raj, root = "ana@example.com", "lee@example.com", "raj@example.com", "root@example.com"
)

const testConfig = `url: %s
people:
  ana@example.com: {roles: [approver, admin]}
  lee@example.com: {roles: [approver]}
  raj@example.com: {roles: [auditor]}
  root@example.com: {roles: [admin]}
agents:
  support-bot: {key_sha256: "%s", acts_for: ana@example.com, actions: ["*"]}
  other-bot: {key_sha256: "%s", actions: [send_email]}
connectors:
  mail: {type: email, from: support@example.com, folder: outbox}
  workspace: {type: files, root: workspace}
  shop:
    type: http
    base_url: %s
    headers:
      Authorization: Bearer ${SHOP_TOKEN}
actions:
  send_email: {uses: mail.send}
  delete_files: {uses: workspace.delete}
  call_shop: {uses: shop.request}
`

// server is one installation: a folder, a config, a shop to call, and the process if it runs.
type server struct {
	t        *testing.T
	dir, url string
	program  string // in place of binary
	shop     *shop
	process  *exec.Cmd
	out, log buffer
}

func install(t *testing.T) *server {
	t.Parallel()
	s := &server{t: t, dir: t.TempDir(), url: fmt.Sprint("http://localhost:", unusedPort(t)), shop: newShop(t)}
	s.write("assent.yaml", fmt.Sprintf(testConfig, s.url, tools.KeyHash(botKey), tools.KeyHash(otherKey), s.shop.URL))
	s.write("workspace/report.txt", "first draft")
	return s
}

func running(t *testing.T) *server { return install(t).start() }

var lastPort atomic.Int32

// unusedPort stays below the ephemeral range, so that no connection takes the port during a restart.
func unusedPort(t *testing.T) int {
	lastPort.CompareAndSwap(0, int32(10_000+os.Getpid()%100*200))
	for range 100 {
		port := int(lastPort.Add(1))
		if l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			l.Close()
			return port
		}
	}
	t.Fatal("no free port")
	return 0
}

func (s *server) write(name, content string) {
	s.t.Helper()
	name = filepath.Join(s.dir, name)
	check(s.t, os.MkdirAll(filepath.Dir(name), 0o755))
	check(s.t, os.WriteFile(name, []byte(content), 0o644))
}

func (s *server) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(data)
}

// edit changes the config, for the next start.
func (s *server) edit(old, replacement string) *server {
	s.t.Helper()
	contains(s.t, s.read("assent.yaml"), old)
	s.write("assent.yaml", strings.Replace(s.read("assent.yaml"), old, replacement, 1))
	return s
}

func (s *server) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), cmp.Or(s.program, binary), args...)
	cmd.Dir = s.dir
	cmd.Env = []string{"SHOP_TOKEN=" + shopSecret, "ASSENT_URL=" + s.url, "ASSENT_KEY=" + botKey, "GORACE=atexit_sleep_ms=0"}
	return cmd
}

// run runs a command to its end, and returns all that it printed.
func (s *server) run(args ...string) (string, error) {
	out, err := s.command(args...).CombinedOutput()
	return string(out), err
}

func (s *server) start() *server {
	s.t.Helper()
	printed, logged := len(s.out.String()), len(s.log.String())
	process := s.command("serve")
	process.Stdout, process.Stderr = &s.out, &s.log
	check(s.t, process.Start())
	s.process = process
	s.t.Cleanup(func() {
		_ = process.Wait() // the test's context has ended it
		lacks(s.t, s.log.String(), "DATA RACE", "panic", botKey, shopSecret, password)
		if s.t.Failed() {
			s.t.Log("server log:\n", s.log.String())
		}
	})
	eventually(s.t, "the server starts", func() bool { // the two streams arrive in any order
		return strings.Contains(s.out.String()[printed:], "Assent is running") && strings.Contains(s.log.String()[logged:], "serving")
	})
	return s
}

func (s *server) kill() {
	check(s.t, s.process.Process.Kill())
	_ = s.process.Wait()
}

func (s *server) restart() {
	s.t.Helper()
	check(s.t, s.process.Process.Signal(syscall.SIGTERM))
	check(s.t, s.process.Wait())
	s.start()
}

func (s *server) mails() []string {
	names, _ := filepath.Glob(filepath.Join(s.dir, "outbox", "*.eml"))
	return names
}

// shop is the receiving end of HTTP effects. A call to /slow stays in flight until released.
type shop struct {
	*httptest.Server
	calls   buffer // a line for each
	release func()
}

func newShop(t *testing.T) *shop {
	released := make(chan struct{})
	s := &shop{release: sync.OnceFunc(func() { close(released) })}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(&s.calls, "%s %s %s key=%s\n", r.Method, r.URL, body, r.Header.Get("Idempotency-Key"))
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/slow":
			<-released
		case "/refuse":
			w.WriteHeader(http.StatusUnprocessableEntity)
		case "/break":
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprintf(w, `{"refund": %d, "echo": %q}`, s.count(), r.Header.Get("Authorization"))
	}))
	t.Cleanup(s.Close)
	t.Cleanup(s.release)
	return s
}

func (s *shop) count() int { return strings.Count(s.calls.String(), "\n") }

type buffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

// eventually waits for another process. Its limit is for a hang, and says nothing about speed.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for limit := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Fatalf("%.200q is missing from:\n%.3000s", want, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, s := range unwanted {
		if strings.Contains(text, s) {
			t.Errorf("%q is in:\n%.3000s", s, text)
		}
	}
}
