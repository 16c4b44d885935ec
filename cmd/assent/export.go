package main

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
)

func runExport(ctx context.Context, path configPath) error {
	c, err := loadConfig(path)
	if err != nil {
		return err
	}
	progress := newProgress("Exporting", 0)
	err = operate(ctx, c, "export", nil, io.MultiWriter(os.Stdout, progress))
	if progress.end(); err != nil {
		return fmt.Errorf("the export is not whole: %w", err)
	}
	return nil
}

func (v vault) export(ctx context.Context, _ url.Values, w io.Writer) error {
	return v.ledger.Export(ctx, v.keys.log, w)
}
