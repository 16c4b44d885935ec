package main

import (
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

func serveControl(c *config, accounts *auth.Accounts) (stop func(), err error) {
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
	mux.HandleFunc("POST /invite", func(w http.ResponseWriter, r *http.Request) {
		link, err := invitationLink(r.Context(), c, accounts, r.FormValue("email"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, link)
	})
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second}
	go server.Serve(listener) //nolint:errcheck // it returns when stop is called
	return func() {
		server.Close()
		os.Remove(path)
	}, nil
}

// askServer sends a command to the server that has the data folder open, and returns its answer.
func askServer(data, command string, form url.Values) (string, error) {
	client := http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return inFolder(data, func() (net.Conn, error) { return net.Dial("unix", controlSocket) })
		},
	}}
	resp, err := client.PostForm("http://assent/"+command, form)
	if err != nil {
		return "", fmt.Errorf("the store in %s is in use, but no server answers there; try again: %w", data, err)
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = errors.New(strings.TrimSpace(string(answer)))
	}
	return string(answer), err
}
