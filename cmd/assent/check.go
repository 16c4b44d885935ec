package main

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/assent/assent/actions"
)

type checkCommand struct{}

func (checkCommand) Run(path configPath) error {
	c, err := loadConfig(path)
	if err != nil {
		return err
	}
	catalog, err := c.catalog()
	if err != nil {
		return err
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(w, "%s is valid.\n\nApprovers: %s\n\nACTION\tUSES\tAGENTS\n", path, strings.Join(c.People.Approvers(), ", "))
	for _, action := range catalog.Actions() {
		agents := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Agents)), func(name string) bool {
			return !c.Agents[name].Agent(name).May(action.Name)
		})
		if len(agents) == 0 {
			agents = []string{"(none)"}
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", action.Name, strings.Join(action.Uses(), ", "), strings.Join(agents, ", "))
	}
	if remarks := c.remarks(catalog); len(remarks) > 0 {
		fmt.Fprintf(w, "\n%s\n", strings.Join(remarks, "\n"))
	}
	return w.Flush()
}

// remarks are what is valid, but may not be what the operator meant.
func (c *config) remarks(catalog *actions.Catalog) []string {
	remarks := catalog.Off()
	if _, port, _ := net.SplitHostPort(c.Listen); c.url.Scheme == "http" && cmp.Or(c.url.Port(), "80") != port {
		remarks = append(remarks, fmt.Sprintf("Links lead to %s, but listen has port %s. They work only if something forwards them.", c.URL, port))
	}
	return remarks
}
