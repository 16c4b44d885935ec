package command

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/internal/child"
	"github.com/assent/assent/approval"
)

// describe builds the draft that the approver sees.
func (p program) describe(in input) actions.Draft[input] {
	name, args := filepath.Base(p.Path), child.Line(in.Args)
	draft := actions.Draft[input]{
		Summary: "Run " + actions.Clip(child.Line(append([]string{name}, p.Args...)), 60),
		Title:   "Run " + name,
		Blocks:  []approval.Block{{Kind: approval.FactsBlock, Items: p.facts(in)}},
		Targets: []string{args},
		Input:   in,
	}
	if args != "" {
		// Clipped by itself, so that long fixed arguments cannot crowd out the ones that vary.
		draft.Summary += " " + actions.Clip(args, 80)
	}
	if in.Stdin != "" {
		draft.Summary += fmt.Sprintf(" (with %s of input)", humanize.Bytes(uint64(len(in.Stdin))))
		draft.Blocks = append(draft.Blocks, approval.Block{Kind: approval.CodeBlock, Label: "Standard input", Text: in.Stdin})
	}
	return draft
}

func (p program) facts(in input) []approval.Item {
	facts := []approval.Item{{Label: "Program", Value: child.Word(p.Path)}}
	for i, arg := range slices.Concat(p.Args, in.Args) {
		facts = append(facts, approval.Item{Label: fmt.Sprint("Argument ", i+1), Value: child.Word(arg)})
	}
	facts = append(facts, approval.Item{Label: "Folder", Value: child.Word(p.Dir)})
	for _, pair := range p.Env {
		name, _, _ := strings.Cut(pair, "=")
		facts = append(facts, approval.Item{Label: "Environment", Value: name})
	}
	return facts
}
