package main

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/assent/assent/cmd/assent/internal/datadir"
)

func runBackup(ctx context.Context, configName, target string) error {
	f, err := readConfig(configName)
	if err != nil {
		return err
	}
	progress := newProgress("Copying", 0)
	err = datadir.Backup(ctx, f, target, progress)
	progress.end()
	if err != nil {
		return err
	}
	fmt.Printf("Wrote %s (%s), and checked it. It holds the server's keys and every request, so keep it private.\n", target, humanize.Bytes(uint64(progress.done)))
	return nil
}
