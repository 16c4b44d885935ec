package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/assent/assent/cmd/assent/internal/datadir"
)

func runExport(ctx context.Context, configName string) error {
	f, err := readConfig(configName)
	if err != nil {
		return err
	}
	progress := newProgress("Exporting", 0)
	defer progress.end()
	if err := datadir.Export(ctx, f, io.MultiWriter(os.Stdout, progress)); err != nil {
		return fmt.Errorf("the export is not whole: %w", err)
	}
	return nil
}
