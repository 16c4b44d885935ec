package server_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
	"github.com/assent/assent/cmd/assent/server"
)

// printer is the settings of a connector that prints a line once a person has approved it.
type printer struct {
	Prefix string `yaml:"prefix"`
}

type line struct {
	Text string `json:"text"`
}

func (p *printer) Egress() string { return "" }

func (p *printer) Open(site actions.Site) (*actions.Connector, error) {
	fmt.Printf("opened %s with the prefix %q\n", site.Name, p.Prefix)
	op := actions.Op[line, string]{
		Description: "Prints a line.",
		Schema:      `{"type": "object", "additionalProperties": false, "required": ["text"], "properties": {"text": {"type": "string"}}}`,
		Plan: func(_ context.Context, args line) (actions.Draft[string], error) {
			text := p.Prefix + args.Text
			blocks := []approval.Block{{Kind: approval.TextBlock, Text: text}}
			return actions.Draft[string]{Summary: "Print a line", Title: "Line", Blocks: blocks, Input: text}, nil
		},
		Execute: func(_ context.Context, call actions.Call[string]) (any, error) {
			_, err := fmt.Println(call.Input)
			return nil, err
		},
	}
	return &actions.Connector{Destination: "standard output", Timeout: time.Second, Operations: map[string]actions.Operation{"print": op}}, nil
}

const printerConfig = `
url: http://localhost:8479
people:
  ana@example.com: {roles: [approver]}
connectors:
  console: {type: printer, prefix: "agent: "}
actions:
  print_line: {uses: console.print}
`

// This program runs Assent with a type of connector of its own. docs/extending.md goes on to call one.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	config := filepath.Join(dir, "assent.yaml")
	if err := os.WriteFile(config, []byte(printerConfig), 0o600); err != nil {
		log.Fatal(err)
	}

	ctx, stop := context.WithCancel(context.Background())
	s, err := server.Start(ctx, server.Options{
		Config:         config,
		ConnectorTypes: map[string]func() actions.Config{"printer": func() actions.Config { return new(printer) }},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("agents connect to", s.URL()+"/mcp")

	stop() // a real program does this on a signal
	if err := s.Wait(); err != nil {
		log.Fatal(err)
	}
	os.RemoveAll(dir)
	// Output:
	// opened console with the prefix "agent: "
	// agents connect to http://localhost:8479/mcp
}
