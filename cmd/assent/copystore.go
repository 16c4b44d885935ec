package main

import (
	"context"
	"fmt"
	"os"

	"github.com/assent/assent/cmd/assent/internal/datadir"
)

func runCopyStore(ctx context.Context, configName string) error {
	f, err := readConfig(configName)
	if err != nil {
		return err
	}
	head, err := datadir.CopyToDatabase(ctx, f, os.Stderr)
	if err != nil {
		return err
	}
	fmt.Printf("Copied %s to the database. Both logs have %d entries, and the root %s.\n", datadir.StorePath(f), head.N, head.Hash)
	fmt.Printf("The file no longer serves; remove it once the database is backed up. Every replica needs %s and %s from %s.\n",
		datadir.LogKeyFile, datadir.AccountKeyFile, f.Data)
	return nil
}
