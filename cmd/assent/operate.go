package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/store/bolt"
)

// vault is the data folder, in the process that has it open.
type vault struct {
	store  *bolt.Store // nil with a database
	ledger approval.Ledger
	keys   keys
}

// operations are the commands that need a vault. Each takes a form, and writes its answer.
var operations = map[string]func(vault, context.Context, url.Values, io.Writer) error{
	"export": vault.export, "backup": vault.backup, "stop-switch": vault.stopSwitch,
}

func openExistingStore(c *config) (*bolt.Store, error) {
	if _, err := os.Stat(filepath.Join(c.Data, storeFile)); errors.Is(err, os.ErrNotExist) && !hasKeys(c.Data) {
		return nil, fmt.Errorf("there is no store in %s; the server has not run with this config", c.Data)
	}
	return openStore(c.Data)
}

// operate runs an operation in the server, or here if none is running.
func operate(ctx context.Context, c *config, name string, form url.Values, w io.Writer) error {
	needsKeys := name != "stop-switch" // which must work from anywhere, and when they are lost
	if c.Database != nil {
		return c.withDatabase(ctx, func(ledger approval.Ledger) (err error) {
			v := vault{ledger: ledger}
			if needsKeys {
				if v.keys, err = c.sharedKeys(ctx, ledger, false); err != nil {
					return err
				}
			}
			return operations[name](v, ctx, form, w)
		})
	}
	store, err := openExistingStore(c)
	if errors.Is(err, bolt.ErrInUse) {
		return askServer(ctx, c.Data, name, form, w)
	} else if err != nil {
		return err
	}
	defer store.Close()
	v := vault{store: store, ledger: quietLedger(store)}
	if needsKeys {
		if v.keys, err = c.ownKeys(ctx, v.ledger, false); err != nil {
			return err
		}
	}
	return operations[name](v, ctx, form, w)
}

// failureTrailer carries an error that comes after the reply has begun.
const failureTrailer = "Assent-Failure"

func (v vault) handle(mux *http.ServeMux) {
	for name, operation := range operations {
		mux.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Trailer", failureTrailer)
			if err := operation(v, r.Context(), r.URL.Query(), w); err != nil {
				w.Header().Set(failureTrailer, err.Error())
			}
		})
	}
}
