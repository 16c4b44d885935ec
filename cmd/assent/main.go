// Assent stands between an AI agent and anything that sends, charges or deletes.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once
	if err := commands(ctx).Execute(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// surviveHangup keeps the process running when its terminal goes away: through SIGHUP, and through
// the SIGPIPE of writing to a log whose reader that signal has ended. The signals are caught and
// dropped, since the programs that connectors start would inherit signal.Ignore.
func surviveHangup() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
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
