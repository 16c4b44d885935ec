package datadir

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Linux takes the other way, which the server's tests cover.
func TestALinkReachesASocketInALongFolderAndIsRemoved(t *testing.T) {
	folder := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	alias, release, err := linkToFolder(folder)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("unix", filepath.Join(alias, "socket"))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	release()
	if _, err := os.Stat(filepath.Join(folder, "socket")); err != nil {
		t.Errorf("the socket is not in the folder: %v", err)
	}
	if _, err := os.Lstat(filepath.Dir(alias)); !os.IsNotExist(err) {
		t.Errorf("the link's folder gives %v, want it gone", err)
	}
}
