package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// importFile runs assent import as a user with a shell would.
func (s *server) importFile(file string, flags ...string) string {
	s.t.Helper()
	cmd := s.command(append([]string{"import", file}, flags...)...)
	cmd.Env = append(cmd.Env, "PATH="+os.Getenv("PATH"), "HOME="+s.dir)
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatal(string(out))
	}
	return string(out)
}

// paste puts an import into the config, and returns what assent check says of it.
func (s *server) paste(imported string, env ...string) string {
	s.t.Helper()
	cmd := s.edit("connectors:\n", imported).command("check")
	cmd.Env = append(append(cmd.Env, env...), "PATH="+os.Getenv("PATH"), "HOME="+s.dir)
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s\n%s", out, imported)
	}
	return string(out)
}

func TestWhatImportPrintsPassesCheck(t *testing.T) {
	for _, host := range []string{"desktop", "vscode", "claude"} {
		t.Run(host, func(t *testing.T) {
			s := install(t)
			sample, err := os.ReadFile("internal/hostfile/testdata/" + host + ".json")
			check(t, err)
			s.write("mcp.json", string(sample))
			out := s.importFile("mcp.json")
			var exports []string
			for _, line := range regexp.MustCompile(`(?m)^#   (\w+) `).FindAllStringSubmatch(out, -1) {
				exports = append(exports, line[1]+"=something")
			}
			contains(t, s.paste(out, exports...), "is valid", "add egress: true")
		})
	}
}

func TestImportStartsAProgramOnlyWithConsent(t *testing.T) {
	s := install(t)
	s.write("mcp.json", `{"mcpServers": {
		"crashes": {"command": "sh", "args": ["-c", "echo $NOTES_KEY >> started; echo bad $NOTES_KEY >&2; exit 1"], "env": {"NOTES_KEY": "hush-hush"}},
		"disabled": {"command": "sh", "args": ["-c", "echo disabled >> started"], "disabled": true},
		"asks": {"command": "sh", "args": ["-c", "echo asks >> started"], "env": {"KEY": "${input:key}"}},
		"missing": {"command": "no-such-program"}}}`)
	out := s.importFile("mcp.json")
	contains(t, out, "--allow-egress", "not contacted")
	lacks(t, out, "\n    egress: true", "hush")
	equal(t, "started", s.read("started"), "")

	out = s.importFile("mcp.json", "--allow-egress")
	contains(t, out, "your consent", "did not list its tools", "Export KEY", "Off until this is mended")
	lacks(t, out, "hush")
	equal(t, "started", s.read("started"), "hush-hush\n")
	equal(t, "connectors with consent", strings.Count(out, "\n    egress: true"), 4)
	contains(t, s.paste(out, "NOTES_KEY=hush-hush", "KEY=k"), "Connector missing is off")
}

func TestImportSuggestsReadOnlyToolsAndNeverSetsThem(t *testing.T) {
	s := install(t)
	notes := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	var calls atomic.Int32
	for name, readOnly := range map[string]bool{"read_note": true, "x]\n    egress: true": true, "delete_note": false} {
		mcp.AddTool(notes, &mcp.Tool{Name: name, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}},
			func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
				calls.Add(1)
				return nil, nil, nil
			})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return notes }, &mcp.StreamableHTTPOptions{Stateless: true})
	address := serveForTest(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer hush-hush" {
			handler.ServeHTTP(w, r)
		}
	})
	s.write("mcp.json", fmt.Sprintf(`{"servers": {"notes": {"url": %q, "headers": {"Authorization": "Bearer hush-hush"}}}}`, address))

	out := s.importFile("mcp.json")
	contains(t, out, `    # read_only: [read_note, "x]\n    egress: true"]`, "Bearer ${NOTES_TOKEN}")
	lacks(t, out, "hush", "\n    egress", "\n    read_only")
	contains(t, s.paste(out, "NOTES_TOKEN=hush-hush"), "notes_read_note", "notes_delete_note")
	equal(t, "calls", calls.Load(), 0)
}
