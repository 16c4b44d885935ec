package main

import (
	"context"
	"os"

	"github.com/assent/assent/cmd/assent/internal/hostfile"
)

func runImport(ctx context.Context, file string, allowEgress bool) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	home, _ := os.UserHomeDir() // without one, ${HOME} is left for the server to fill in
	return hostfile.Import(ctx, os.Stdout, file, hostfile.Options{AllowEgress: allowEgress, Home: home, WorkDir: dir, Getenv: os.Getenv})
}
