package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval/legible"
)

// checkPatience is how long check waits for an MCP server to list its tools.
const checkPatience = 30 * time.Second

func runCheck(ctx context.Context, path configPath) error {
	c, err := loadConfig(path)
	if err != nil {
		return err
	}
	p, err := c.assemble()
	if err != nil {
		return err
	}
	catalog := p.catalog
	stop := catalog.Watch(ctx, checkPatience, func() {})
	stop()
	if err := cmp.Or(ctx.Err(), c.locate(catalog.Mistakes())); err != nil {
		return err
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(w, "%s is valid.\n\nApprovers: %s\n\nACTION\tUSES\tAGENTS\n", path, strings.Join(p.signIn.approvers(), ", "))
	for _, action := range catalog.Actions() {
		fmt.Fprintf(w, "%s\t%s\t%s\n", action.Name, legible.Line(strings.Join(action.Uses(), ", ")), c.agentsOf(p, action.Name))
	}
	for i, tool := range catalog.ReadTools() {
		if i == 0 {
			fmt.Fprint(w, "\nWITHOUT APPROVAL\tUSES\tAGENTS\n")
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", tool.Name, legible.Line(tool.Uses), c.agentsOf(p, tool.Name))
	}
	if remarks := c.remarks(p); len(remarks) > 0 {
		fmt.Fprintf(w, "\n%s\n", strings.Join(remarks, "\n"))
	}
	return w.Flush()
}

// remarks are what does not stop the server, but may not be what the operator meant.
func (c *config) remarks(p parts) (remarks []string) {
	for _, remark := range slices.Concat(p.catalog.Remarks(), p.remarks) {
		remarks = append(remarks, legible.Line(remark))
	}
	for _, m := range p.catalog.Mistakes() {
		remarks = append(remarks, legible.Line(fmt.Sprintf("Action %s is off: %v", m.Key[1], c.locate(actions.Mistakes{m}))))
	}
	return append(remarks, c.networkRemarks()...)
}
