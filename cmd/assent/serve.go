package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/assent/assent/actions/tools"
	"github.com/assent/assent/approval"
	"github.com/assent/assent/web"
)

type serveCommand struct{ newKeys bool }

func (cmd serveCommand) run(ctx context.Context, path configPath) error {
	starterKey, err := writeStarterIfNeeded(path)
	if err != nil {
		return err
	}
	greeted := false
	defer func() {
		if starterKey != "" && !greeted {
			os.Remove(defaultConfig) // nobody has seen its key, so the next start must be a first one too
		}
	}()
	c, err := loadConfig(path)
	if err != nil {
		return err
	}
	p, err := c.assemble()
	if err != nil {
		return err
	}
	logger := c.newLogger()
	store, err := cmd.openHome(ctx, c)
	if err != nil {
		return err
	}
	defer store.Close()
	ledger := newLedger(store, logger)
	keys, err := store.keys(ctx, c, ledger)
	if err != nil {
		return err
	}
	p.catalog.AccountKey = keys.files[accountKeyFile]
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; stop what is using that address, or change listen and url in %s", err, path)
	}
	defer c.watch(ctx, p, logger)()
	// A new config stops the other replicas, so this comes after all that is slow or likely to fail.
	if ledger, err = store.enter(ctx, c, ledger, keys); err != nil {
		return err
	}
	metrics := c.newMetrics(p, ledger, store)
	ledger.Observer = metrics.Observe
	accounts := p.signIn.accounts(ledger)
	ledger, stopNotifying, err := p.notifications.start(ctx, ledger, accounts)
	if err != nil {
		return err
	}
	defer stopNotifying()
	service := approval.NewService(approval.Config{
		Ledger: ledger, Actions: p.catalog, People: accounts, Limits: c.Limits, Expiry: c.Expiry, Key: keys.log, SpareDisk: c.spareDisk(logger),
	})
	stopAttending, err := store.attend(ctx, c, service, accounts, vault{ledger: ledger, keys: keys})
	if err != nil {
		return err
	}
	defer stopAttending()
	if err := greet(ctx, c, accounts, starterKey); err != nil {
		return err
	}
	greeted = true
	logger.Info("serving", "version", version(), "url", c.URL, "listen", c.Listen)
	return serve(ctx, p.certificate.secure(listener, logger), service, c.Retain, logger, web.NewHandler(web.Config{
		URL: c.url, Service: service, Accounts: accounts, Now: ledger.Now, Logger: logger,
		Agents: c.agentNames(), TrustedProxies: c.proxies, Metrics: metrics.Text, MetricsKeySHA256: c.Metrics.KeySHA256,
		MCP: p.admission.endpoint(tools.Config{
			Service: service, Catalog: p.catalog, Groups: p.groups(store, accounts), MaxCalls: c.descriptorsPerAgent(), URL: c.URL, Version: version(), Logger: logger,
		}),
	}))
}

// serve answers until ctx ends, and then until the running steps have finished and been reported.
func serve(ctx context.Context, listener net.Listener, service *approval.Service, retain time.Duration, logger *slog.Logger, handler http.Handler) (err error) {
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, WriteTimeout: 5 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	limitIdleConnections(server, descriptorLimit()/4)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()

	ctx, stopUpkeep := context.WithCancel(ctx)
	defer startUpkeep(ctx, service, retain, logger).Wait()

	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	stopUpkeep()

	logger.Info("stopping once the running steps have finished; a second signal stops at once, and leaves them unknown")
	service.Stop()
	lastReplies, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = server.Shutdown(lastReplies) // whoever is slower can ask again after the restart
	return err
}
