// Assent stands between an AI agent and anything that sends, charges or deletes.
//
// This package is the command line: flags and printing, with a file for each command. The server
// itself is package server, the config is package config, and the work on the store is package datadir.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/assent/assent/cmd/assent/internal/config"
	"github.com/assent/assent/cmd/assent/internal/requester"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once
	if err := commands(ctx).Execute(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		if errors.Is(err, requester.ErrNotYet) {
			os.Exit(exitNotYet)
		}
		os.Exit(1)
	}
}

// release is set by the linker, for a build that cannot ask git.
var release string

func version() string { return cmp.Or(release, config.BuildVersion()) }

// readConfig reads the file that --config names, or assent.yaml for "". It needs no secrets.
func readConfig(name string) (*config.File, error) { return config.Read(name, os.Getenv) }
