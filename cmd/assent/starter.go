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
	"github.com/assent/assent/web/auth"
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
func writeStarterIfNeeded(path configPath) (key string, err error) {
	if _, err := os.Lstat(defaultConfig); path != "" || !errors.Is(err, os.ErrNotExist) {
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
	return key, atomic.WriteFile(defaultConfig, strings.NewReader(text))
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

// freePort keeps the first start from failing, which would lose the key that it was to print.
func freePort() int {
	for port := defaultPort; port < defaultPort+100; port++ {
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			listener.Close()
			return port
		}
	}
	return defaultPort
}

// greet tells the operator what to do next. It goes to standard output, apart from the logs,
// because on a first start it holds secrets.
func greet(ctx context.Context, c *config, accounts *auth.Accounts, starterKey string) error {
	if starterKey == "" {
		fmt.Printf(`Assent is running at %[1]s
  For a new sign-in link:  %[2]s invite --config %[3]s %[4]s
  For a new agent key:     %[2]s key NAME
`, c.URL, self(), shellWord(c.file), shellWord(append(c.People.Approvers(), "EMAIL")[0]))
		return nil
	}
	link, err := invitationLink(ctx, c, accounts, starterPerson)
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

`, c.URL, c.file, link, starterKey, self(), filepath.Join(filepath.Dir(c.file), "outbox"))
	return nil
}

// self is how to run this program from another terminal.
func self() string {
	path, err := os.Executable()
	if onPath, _ := exec.LookPath("assent"); err != nil || onPath == path {
		return "assent"
	}
	return shellWord(path)
}

var plainWord = regexp.MustCompile(`^[\w@./:-]+$`)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
