package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/assent/assent/actions/tools"
	"github.com/assent/assent/cmd/assent/internal/config"
	"github.com/assent/assent/cmd/assent/server"
	"github.com/assent/assent/web"
)

//go:embed starter.yaml
var starterConfig string

// These are named in starter.yaml too.
const starterPerson, sampleFolder = "you@example.com", "sample-files"

var sampleFiles = map[string]string{
	"old-report.txt":   "Last quarter's report. Nobody will miss it.\n",
	"logs/monday.log":  "09:00 started\n17:00 stopped\n",
	"logs/tuesday.log": "09:00 started\n12:30 lunch\n17:00 stopped\n",
}

// writeStarterIfNeeded writes a config where none was named and none is found, and returns the
// key of its agent. Otherwise it returns "".
func writeStarterIfNeeded(configName string) (key string, err error) {
	if _, err := os.Lstat(config.DefaultName); configName != "" || !errors.Is(err, os.ErrNotExist) {
		return "", nil
	}
	if _, err := os.Lstat("assent.yml"); err == nil {
		return "", errors.New("found assent.yml but no assent.yaml; rename it, or run assent serve --config assent.yml")
	}
	if err := writeSamples(); err != nil {
		return "", fmt.Errorf("cannot write a starter in this folder: %w", err)
	}
	key = newKey()
	text := strings.NewReplacer("PORT", strconv.Itoa(freePort()), "KEY_SHA256", tools.KeyHash(key)).Replace(starterConfig)
	return key, atomic.WriteFile(config.DefaultName, strings.NewReader(text))
}

func writeSamples() error {
	if _, err := os.Lstat(sampleFolder); err == nil {
		return nil
	}
	for name, content := range sampleFiles {
		name = filepath.Join(sampleFolder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// freePort returns the first free port from the default on, so that a first start does not fail for want of one.
func freePort() int {
	for port := web.DefaultPort; port < web.DefaultPort+100; port++ {
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			listener.Close()
			return port
		}
	}
	return web.DefaultPort
}

// greetNewOperator prints the three things that it takes to try a starter.
func greetNewOperator(ctx context.Context, s *server.Server, configPath, starterKey string) error {
	link, err := s.Invite(ctx, starterPerson)
	if err != nil {
		return err
	}
	fmt.Printf(`
Assent is running at %[1]s, with a new config in %[2]s

1. Open this link and set a passkey or a password:

   %[3]s

2. Give your agent these MCP settings. The key is shown only this once.

   {"mcpServers": {"assent": {"type": "http", "url": "%[1]s/mcp", "headers": {"Authorization": "Bearer %[4]s"}}}}

3. Or try it with no agent, in another terminal. The mail lands in %[6]s

   ASSENT_URL=%[1]s ASSENT_KEY=%[4]s %[5]s request send_email '{"to": ["ada@example.com"], "subject": "Hello", "text": "My first approved email."}'

`, s.URL(), configPath, link, starterKey, ownCommand(), filepath.Join(filepath.Dir(configPath), "outbox"))
	return nil
}

// ownCommand returns how to run this program from another terminal.
func ownCommand() string {
	path, err := os.Executable()
	if onPath, _ := exec.LookPath("assent"); err != nil || onPath == path {
		return "assent"
	}
	return shellWord(path)
}

var plainWord = regexp.MustCompile(`^[\w@./:-]+$`)

// shellWord quotes s for a shell, if it needs that.
func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
