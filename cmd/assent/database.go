package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/legible"
	"github.com/assent/assent/store/bolt"
	"github.com/assent/assent/store/postgres"
	"github.com/assent/assent/web/auth"
)

// seenFile is in the data folder of a replica.
const seenFile = "seen.json"

// databaseAddress needs the URL's secrets, which loadConfig does without.
func (c *config) databaseAddress() (postgres.Address, error) {
	var url string
	if c.doc.decode(c.Database, keyPath{"database"}, reflect.ValueOf(&url).Elem()); c.doc.err() != nil {
		return postgres.Address{}, c.doc.err()
	}
	address, err := postgres.ParseAddress(url)
	if err != nil {
		c.doc.wrong(keyPath{"database"}, "%v", err)
	}
	return address, c.doc.err()
}

func (c *config) connect(ctx context.Context, mode postgres.Mode) (*postgres.Store, error) {
	address, err := c.databaseAddress()
	if err != nil {
		return nil, err
	} else if err := os.MkdirAll(c.Data, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w", err)
	}
	return postgres.Open(ctx, address, filepath.Join(c.Data, seenFile), mode)
}

// openDatabase does not leave a store behind unnoticed.
func (c *config) openDatabase(ctx context.Context, mode postgres.Mode) (*postgres.Store, error) {
	if path := filepath.Join(c.Data, storeFile); !bolt.Moved(path) {
		return nil, fmt.Errorf("%s has not been copied to the database; run assent copy-store or, to do without its requests and its log, move it away", path)
	}
	return c.connect(ctx, mode)
}

// withDatabase runs a command's work beside any replicas.
func (c *config) withDatabase(ctx context.Context, work func(approval.Ledger) error) error {
	store, err := c.openDatabase(ctx, postgres.AsItIs)
	if err != nil {
		return err
	}
	defer store.Close()
	return work(quietLedger(store))
}

// The settings that name the keys.
const logKeySetting, accountKeySetting = "log key", "account key"

func (k keys) settings() map[string]string {
	return map[string]string{logKeySetting: k.log.Public, accountKeySetting: fmt.Sprintf("#%.6x", sha256.Sum256(k.files[accountKeyFile]))}
}

// sharedKeys makes keys only for a database that has none, or if fresh ones are wanted.
func (c *config) sharedKeys(ctx context.Context, ledger approval.Ledger, fresh bool) (k keys, err error) {
	// Under the store's lock, since replicas that start together can share a folder.
	err = ledger.Write(ctx, func(tx *approval.Tx) error {
		inForce, err := tx.Settings()
		if err != nil {
			return err
		} else if fresh {
			inForce = nil
		}
		if inForce != nil && absentKey(c.Data) != "" {
			return c.errOtherKeys()
		}
		if k, err = loadKeys(c.Data); err != nil {
			return err
		}
		return c.sameKeys(k, inForce)
	})
	return k, err
}

func (c *config) sameKeys(k keys, inForce map[string]string) error {
	for name, mine := range k.settings() {
		if theirs := inForce[name]; theirs != "" && theirs != mine {
			return c.errOtherKeys()
		}
	}
	return nil
}

func (c *config) errOtherKeys() error {
	return fmt.Errorf("%s lacks the keys that the database is used with; copy %s and %s into it from a replica's data folder or, if they are lost, run assent serve --new-keys once",
		c.Data, logKeyFile, accountKeyFile)
}

// replica is a server's home in a database.
type replica struct {
	*postgres.Store
	newKeys bool
}

func (r replica) keys(ctx context.Context, c *config, ledger approval.Ledger) (keys, error) {
	return c.sharedKeys(ctx, ledger, r.newKeys)
}

func (r replica) enter(ctx context.Context, c *config, ledger approval.Ledger, k keys) (approval.Ledger, error) {
	ledger, err := ledger.Join(ctx, c.sharedSettings(k), func(inForce map[string]string) error {
		if r.newKeys {
			return nil
		}
		return c.sameKeys(k, inForce)
	})
	if e, ok := errors.AsType[*approval.ReplacedError](err); ok {
		err = fmt.Errorf("%w, which differs in: %s; start with that one or, to go back on purpose, put revision: %d into the config of every replica",
			err, legible.Line(strings.Join(e.Keys, ", ")), e.Entry+1)
	}
	return ledger, err
}

// attend opens no control socket, since commands reach the database themselves.
func (r replica) attend(ctx context.Context, _ *config, service *approval.Service, _ *auth.Accounts, v vault) (stop func(), _ error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var listener sync.WaitGroup
	listener.Go(func() { r.Listen(ctx, v.ledger.Logger, service.Changed) })
	return func() {
		cancel()
		listener.Wait()
	}, nil
}

// restoreDatabase is the half of a restore that PostgreSQL's own tools cannot do.
func (cmd restoreCommand) restoreDatabase(ctx context.Context, c *config) error {
	if cmd.file != "" {
		return errors.New("nothing was changed: restore a database with pg_restore or to a point in time, then run assent restore with no file; " +
			"for a file of assent backup, restore it with no database in the config, then run assent copy-store")
	}
	store, err := c.openDatabase(ctx, postgres.Upgrade)
	if err != nil {
		return err
	}
	defer store.Close()
	if cmd.nothingLost {
		if err = store.Rehome(ctx); err == nil {
			fmt.Println("The database can serve again, with its open requests as they were.")
		}
		return err
	}
	var inDoubt int
	err = store.Recover(ctx, func(locked approval.Store) (err error) {
		inDoubt, err = c.recoverFromBackup(ctx, locked)
		return err
	})
	if err == nil {
		fmt.Println("The database can serve again. Everybody has to sign in again.")
		printInDoubt(inDoubt)
	}
	return err
}
