package email

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
)

// folder is the absolute path where messages are kept in place of being sent.
type folder string

func (f folder) send(ctx context.Context, call actions.Call[message]) (any, error) {
	data, err := render(call)
	if err != nil {
		return nil, err
	}
	// A file has no envelope, so only a header can record the blind copies.
	data = append([]byte(addressHeader("Bcc", call.Input.Bcc...)), data...)
	name := time.Now().UTC().Format("20060102T150405Z") + "-" + call.Key + ".eml"
	if err := f.create(ctx, name, data); err != nil {
		return nil, approval.Errorf(approval.CodeFailed, "The message was not written: %v.", err)
	}
	if err := f.sync(); err != nil {
		return nil, approval.Errorf(approval.CodeUnknown, "The message was written, but the disk did not confirm it: %v. Look for %s in %s.", err, name, f)
	}
	return result{MessageID: call.Input.id(call.Key), Recipients: len(call.Input.recipients()), File: name}, nil
}

// create writes a file that appears whole or not at all. A crash can leave a hidden .tmp file behind.
func (f folder) create(ctx context.Context, name string, data []byte) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	tmp, err := os.CreateTemp(string(f), ".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(tmp.Name())
	_, err = tmp.Write(data)
	if err := errors.Join(err, tmp.Sync(), tmp.Close(), ctx.Err()); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces a file.
	return os.Link(tmp.Name(), filepath.Join(string(f), name))
}

func (f folder) sync() error {
	dir, err := os.Open(string(f))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
