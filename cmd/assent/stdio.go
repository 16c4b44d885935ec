package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/assent/assent/cmd/assent/internal/bridge"
	"github.com/assent/assent/cmd/assent/internal/client"
)

func runStdio(ctx context.Context) error {
	endpoint, key, err := client.Settings()
	if err != nil {
		return fmt.Errorf("cannot start: %w", err)
	}
	return bridge.Run(ctx, bridge.Config{
		Endpoint: endpoint, Key: key, Client: client.HTTPClient(), Version: version(),
		Logger: slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}, os.Stdin, os.Stdout)
}
