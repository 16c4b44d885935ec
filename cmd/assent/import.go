package main

import (
	"context"
	"os"

	"github.com/assent/assent/cmd/assent/internal/hostfile"
)

type importCommand struct {
	File        string `arg:"" help:"A host's JSON settings, such as .mcp.json, .vscode/mcp.json or claude_desktop_config.json."`
	AllowEgress bool   `help:"Consent to running these servers' programs and reaching their hosts: now, to list their tools, and from then on, as egress: true."`
}

func (importCommand) Help() string {
	return `It changes no file. Secrets become ${NAME}, and comments say what to export and what was left out.`
}

func (cmd importCommand) Run(ctx context.Context) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	home, _ := os.UserHomeDir() // without one, ${HOME} is left for the server to fill in
	return hostfile.Import(ctx, os.Stdout, cmd.File, hostfile.Options{AllowEgress: cmd.AllowEgress, Home: home, WorkDir: dir, Getenv: os.Getenv})
}
