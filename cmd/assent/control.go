package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/assent/assent/web/auth"
)

// bbolt admits one process, so commands reach a running server's store through this socket.
// Whoever can open it is the operator.
const controlSocket = "control.sock"

// inFolder runs fn with dir as the working folder, since a socket's whole path may be only about
// 100 bytes long. Nothing else in the process uses a relative path by then.
func inFolder[T any](dir string, fn func() (T, error)) (result T, err error) {
	back, err := os.Getwd()
	if err == nil {
		err = os.Chdir(dir)
	}
	if err != nil {
		return result, err
	}
	defer os.Chdir(back) //nolint:errcheck // every path in use is absolute
	return fn()
}

func serveControl(c *config, accounts *auth.Accounts, v vault) (stop func(), err error) {
	path := filepath.Join(c.Data, controlSocket)
	os.Remove(path) // we hold the store's lock, so whoever left it is gone
	listener, err := inFolder(c.Data, func() (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: controlSocket})
	})
	if err == nil {
		listener.SetUnlinkOnClose(false)
		err = os.Chmod(path, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make the control socket in %s: %w", c.Data, err)
	}

	mux := http.NewServeMux()
	v.handle(mux)
	mux.HandleFunc("POST /invite", func(w http.ResponseWriter, r *http.Request) {
		link, err := invitationLink(r.Context(), c, accounts, r.FormValue("email"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, link)
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go server.Serve(listener) //nolint:errcheck // it returns when stop is called
	return func() {
		server.Close()
		os.Remove(path)
	}, nil
}

// askServer sends a command to the server that has the data folder open, and copies its answer to w.
func askServer(ctx context.Context, data, command string, form url.Values, w io.Writer) error {
	client := http.Client{Transport: &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return inFolder(data, func() (net.Conn, error) { return net.Dial("unix", controlSocket) })
		},
	}}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://assent/"+command+"?"+form.Encode(), nil)
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if err != nil {
		return fmt.Errorf("the store in %s is in use, but no server answers there; try again: %w", data, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		answer, _ := io.ReadAll(resp.Body)
		return errors.New(strings.TrimSpace(string(answer)))
	}
	_, err = io.Copy(w, resp.Body)
	if failure := cmp.Or(resp.Trailer.Get(failureTrailer), resp.Header.Get(failureTrailer)); failure != "" {
		return errors.New(failure)
	}
	return err
}
