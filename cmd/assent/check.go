package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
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
	if off := catalog.Off(); len(off) > 0 {
		fmt.Fprintf(w, "\n%s\n", strings.Join(off, "\n"))
	}
	return w.Flush()
}
