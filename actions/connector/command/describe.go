package command

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
)

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func (p program) describe(in input) actions.Draft[input] {
	name, args := filepath.Base(p.path), line(in.Args)
	draft := actions.Draft[input]{
		Summary: "Run " + actions.Clip(line(append([]string{name}, p.leading...)), 60),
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
	facts := []approval.Item{{Label: "Program", Value: word(p.path)}}
	for i, arg := range slices.Concat(p.leading, in.Args) {
		facts = append(facts, approval.Item{Label: fmt.Sprint("Argument ", i+1), Value: word(arg)})
	}
	facts = append(facts, approval.Item{Label: "Folder", Value: word(p.dir)})
	for _, pair := range p.env {
		name, _, _ := strings.Cut(pair, "=")
		facts = append(facts, approval.Item{Label: "Environment", Value: name})
	}
	return facts
}

// word quotes s unless it is plain, so that no two values are shown alike.
func word(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return strconv.Quote(s)
}

func line(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = word(arg)
	}
	return strings.Join(words, " ")
}
