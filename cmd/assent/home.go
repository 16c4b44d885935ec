package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/store/bolt"
	"github.com/assent/assent/store/postgres"
	"github.com/assent/assent/web/auth"
)

// home is a server's store, with what differs between having one alone and sharing one.
type home interface {
	approval.Store
	Close() error
	// Size returns how many bytes the store takes on disk.
	Size(context.Context) (int64, error)
	keys(context.Context, *config, approval.Ledger) (keys, error)
	// enter puts the config into force, and returns the ledger to serve with.
	enter(context.Context, *config, approval.Ledger, keys) (approval.Ledger, error)
	// attend deals with other processes until stop is called.
	attend(context.Context, *config, *approval.Service, *auth.Accounts, vault) (stop func(), _ error)
}

func (cmd serveCommand) openHome(ctx context.Context, c *config) (home, error) {
	if c.Database != nil {
		store, err := c.openDatabase(ctx, postgres.Upgrade)
		return replica{store, cmd.newKeys}, err
	}
	store, err := openStore(c.Data)
	if errors.Is(err, bolt.ErrInUse) {
		err = fmt.Errorf("another Assent is already using %s; stop it, or give this one its own data folder", c.Data)
	}
	return alone{store, cmd.newKeys}, err
}

// alone is a server's home in a file.
type alone struct {
	*bolt.Store
	newKeys bool
}

func (a alone) keys(ctx context.Context, c *config, ledger approval.Ledger) (keys, error) {
	return c.ownKeys(ctx, ledger, a.newKeys)
}

func (alone) enter(ctx context.Context, c *config, ledger approval.Ledger, k keys) (approval.Ledger, error) {
	return ledger, ledger.RecordSettings(ctx, c.settings(k))
}

func (a alone) attend(ctx context.Context, c *config, service *approval.Service, accounts *auth.Accounts, v vault) (stop func(), _ error) {
	if err := service.Recover(ctx); err != nil {
		return nil, err
	}
	v.store = a.Store
	return serveControl(c, accounts, v)
}
