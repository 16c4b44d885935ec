package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/assent/assent/cmd/assent/internal/bridge"
)

type stdioCommand struct{}

func (stdioCommand) Help() string {
	return agentHelp + `

It needs no config file. The server may start later, and may restart. Standard output carries only MCP; what goes wrong is also written to standard error.`
}

func (stdioCommand) Run(ctx context.Context) error {
	endpoint, key, err := agentSettings()
	if err != nil {
		return fmt.Errorf("cannot start: %w", err)
	}
	return bridge.Run(ctx, bridge.Config{
		Endpoint: endpoint, Key: key, Client: keyClient(oneCallTransport), Version: version(),
		Logger: slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}, os.Stdin, os.Stdout)
}
