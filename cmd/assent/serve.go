package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/assent/assent/actions/tools"
	"github.com/assent/assent/approval"
	"github.com/assent/assent/store/bolt"
	"github.com/assent/assent/web"
	"github.com/assent/assent/web/auth"
)

type serveCommand struct{}

func (serveCommand) Run(ctx context.Context, path configPath) error {
	starterKey, err := writeStarterIfNeeded(path)
	if err != nil {
		return err
	}
	c, err := loadConfig(path)
	if err != nil {
		return err
	}
	catalog, err := c.catalog()
	if err != nil {
		return err
	}
	logger := slog.New(slog.NewTextHandler(os.Stderr, nil))
	for _, line := range catalog.Off() {
		logger.Warn(line)
	}

	store, err := openStore(c.Data)
	if errors.Is(err, bolt.ErrInUse) {
		return fmt.Errorf("another Assent is already using %s; stop it, or give this one its own data folder", c.Data)
	} else if err != nil {
		return err
	}
	defer store.Close()
	ledger := newLedger(store, logger)
	accounts := auth.New(ledger, c.People)
	service := approval.NewService(approval.Config{Ledger: ledger, Actions: catalog, People: c.People, Limits: c.Limits, Expiry: c.Expiry})
	if err := service.Recover(ctx); err != nil {
		return err
	}

	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; stop what is using that address, or change listen and url in %s", err, path)
	}
	stopControl, err := serveControl(c, accounts)
	if err != nil {
		return err
	}
	defer stopControl()
	if err := greet(ctx, c, accounts, starterKey); err != nil {
		return err
	}
	return serve(ctx, listener, service, logger, web.NewHandler(web.Config{
		URL: c.url, Service: service, Accounts: accounts, Now: ledger.Now, Logger: logger,
		MCP: tools.NewHandler(tools.Config{Service: service, Catalog: catalog, Agents: c.Agents, URL: c.URL, Version: version(), Logger: logger}),
	}))
}

func openStore(data string) (*bolt.Store, error) {
	if err := os.MkdirAll(data, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w", err)
	}
	return bolt.Open(filepath.Join(data, "assent.db"))
}

func newLedger(store approval.Store, logger *slog.Logger) approval.Ledger {
	return approval.Ledger{Store: store, Now: time.Now, Rand: rand.Reader, Logger: logger}
}

// serve answers until ctx ends, and then until the running steps have finished and been reported.
func serve(ctx context.Context, listener net.Listener, service *approval.Service, logger *slog.Logger, handler http.Handler) (err error) {
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, WriteTimeout: 5 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()

	for sweep := time.Tick(5 * time.Second); err == nil && ctx.Err() == nil; {
		select {
		case err = <-failed:
		case <-ctx.Done():
		case <-sweep:
			if err := service.Sweep(ctx); err != nil && ctx.Err() == nil {
				logger.Error("cannot record expired requests", "error", err)
			}
		}
	}

	logger.Info("stopping once the running steps have finished; a second signal stops at once, and leaves them unknown")
	service.Stop()
	lastReplies, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = server.Shutdown(lastReplies) // whoever is slower can ask again after the restart
	return err
}
