// Assent stands between an AI agent and anything that sends, charges or deletes.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	Serve   serveCommand   `cmd:"" help:"Run the server. With no config in the folder, write a starter first."`
	Check   checkCommand   `cmd:"" help:"Validate the config, list the actions, and say what is off and why."`
	Invite  inviteCommand  `cmd:"" help:"Print a one-time link with which a person sets their password."`
	Key     keyCommand     `cmd:"" help:"Print a new agent key, and the config lines for it."`
	Request requestCommand `cmd:"" help:"Prepare an action as an agent would, wait for the decision, and confirm."`
	Stdio   stdioCommand   `cmd:"" help:"Connect a host that speaks MCP over standard input and output to the server."`
	Import  importCommand  `cmd:"" help:"Print connectors for the MCP servers in a host's settings."`
	Export  exportCommand  `cmd:"" help:"Write the whole log, with a signed checkpoint, to standard output."`
	Verify  verifyCommand  `cmd:"" help:"Check an export or a receipt, offline."`
	Backup  backupCommand  `cmd:"" help:"Write the store and its keys to one file. The server may be running."`
	Restore restoreCommand `cmd:"" help:"Put a backup in place. What was open in it becomes unknown."`
	Compact compactCommand `cmd:"" help:"Rewrite the store without the bytes of what was erased. The server must be stopped."`

	CopyStore  copyStoreCommand  `cmd:"" help:"Move the store from its file into the database that the config names. The server must be stopped."`
	StopSwitch stopSwitchCommand `cmd:"" help:"Hold every confirm, of one agent or of all, or lift that."`

	Version versionCommand `cmd:"" help:"Print the version."`

	Config configPath `placeholder:"FILE" help:"The config file, for commands that need one (default: assent.yaml)."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	var cli commands
	command := kong.Parse(&cli, kong.Name("assent"), kong.BindTo(ctx, (*context.Context)(nil)), kong.ShortUsageOnError(),
		kong.Description("Assent lets an AI agent send, charge or delete only after a person approves."))
	if err := command.Run(cli.Config); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println("assent", version())
	return err
}

// release is set by the linker, for a build that cannot ask git.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
