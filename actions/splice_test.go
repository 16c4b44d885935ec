package actions_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/command"
	"github.com/assent/assent/actions/connector/httpapi"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestAValueAmongCodeGetsAWarningAndOneAmongWordsDoesNot(t *testing.T) {
	const input = `{"properties": {"s": {"type": "string"}, "n": {"type": "integer"}, "id": {"type": "string", "pattern": "^[A-Z]+-\\d+$"},
		"loose": {"type": "string", "pattern": "^A-.*$"}, "open": {"type": "string", "pattern": "^\\w+"}}}`
	program, err := os.Executable()
	Check(t, err)
	for _, c := range []struct {
		connector, with string
		warns           bool
	}{
		{"api", `{"sql": "update t set a = '${{ args.s }}'"}`, true},
		{"api", `{"jobs": [{"shellCommand": "rm ${{ args.loose }}"}]}`, true},
		{"api", `{"script": "rm ${{ args.open }}"}`, true},
		{"api", `{"sql": "${{ 'select ' + args.s }}"}`, true},
		{"api", `{"query": "SELECT a FROM ${{ args.s }}"}`, true},
		{"api", `{"query": "mutation { close(id: \"${{ args.s }}\") }"}`, true},
		{"api", `{"filter": "name eq '${{ args.s }}'"}`, true},
		{"tool", `["-c", "echo ${{ args.s }}"]`, true},
		{"shell", `["echo ${{ args.s }}"]`, true},

		{"api", `{"sql": "${{ args.s }}"}`, false},
		{"api", `{"sql": "delete from t where a = ${{ args.n }} and b = '${{ args.id }}'"}`, false},
		{"api", `{"query": "repo:acme/shop is:open ${{ args.s }}"}`, false},
		{"api", `{"query": {"name": "Dr ${{ args.s }}"}, "code": "PROMO-${{ args.s }}"}`, false},
		{"api", `{"text": "Select a plan from ${{ args.s }}", "statement_descriptor": "Shop ${{ args.s }}"}`, false},
		{"tool", `["--name=${{ args.s }}", "-c", "user=${{ args.s }}", "Hello ${{ args.s }}"]`, false},
		{"shell", `["echo \"$1\"", "sh", "${{ args.s }}"]`, false},
	} {
		step := actions.StepConfig{Uses: c.connector + ".run", With: json.RawMessage(`{"args": ` + c.with + `}`)}
		if c.connector == "api" {
			step = actions.StepConfig{Uses: "api.request", With: json.RawMessage(`{"method": "POST", "path": "/a", "json": ` + c.with + `}`)}
		}
		catalog, err := actions.NewCatalog(actions.Site{Dir: filepath.Dir(program)}, map[string]actions.ConnectorConfig{
			"api":   {Settings: &httpapi.Config{BaseURL: "http://127.0.0.1:1"}},
			"tool":  {Egress: true, Settings: &command.Config{Command: []string{program}}},
			"shell": {Egress: true, Settings: &command.Config{Command: []string{program, "exec", "sh", "-c"}}},
		}, map[string]actions.ActionConfig{"a": {Input: json.RawMessage(input), Steps: []actions.StepConfig{step}}})
		Check(t, err)
		if warns := strings.Contains(strings.Join(catalog.Remarks(), "\n"), "Action a: a value is put among the text"); warns != c.warns {
			t.Errorf("%s: got a warning %v, want %v", c.with, warns, c.warns)
		}
	}
}
