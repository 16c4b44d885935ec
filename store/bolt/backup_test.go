package bolt

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/assent/assent/approval"
)

func TestEveryBackupOfABusyStoreIsWhole(t *testing.T) {
	t.Parallel()
	s, path := storeWithEntries(t, 1)
	defer s.Close()
	var writer sync.WaitGroup
	defer writer.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s.db.NoSync = true // so that pages are reused as fast as can be
	writer.Go(func() {
		for n := 0; ctx.Err() == nil; n++ {
			c := approval.Credential{Key: strings.Repeat("k", 1+n%300), Kind: strings.Repeat("v", n%1000)}
			_ = s.Update(ctx, func(approval.Reader) (approval.Change, error) {
				return approval.Change{Credentials: []approval.Credential{c}}, nil
			})
		}
	})
	for range 10 {
		var backup bytes.Buffer
		must(t, s.Backup(&backup, Files{"key": []byte("secret")}))
		must(t, os.WriteFile(path+"-backup", backup.Bytes(), 0o600))
		files, err := CheckBackup(t.Context(), path+"-backup")
		if err != nil || string(files["key"]) != "secret" {
			t.Fatalf("got the files %q, and the error %v", files, err)
		}
	}
	if left, _ := filepath.Glob(path + copySuffix + "*"); left != nil {
		t.Errorf("left beside the store: %v", left)
	}
}

// Each update below makes the file many times as long. If it had to wait for the reader, the test would hang.
func TestUpdatesWaitNeitherForASnapshotNorForItsReader(t *testing.T) {
	t.Parallel()
	s, _ := storeWithEntries(t, 1)
	defer s.Close()
	if mappingSize(s.path) > 0 {
		must(t, s.view(func(tables) error { return logEntry(t, s, strings.Repeat("a", 300_000)) }))
	}

	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(s.Backup(writer, Files{})) }()
	_, err := reader.Read(make([]byte, 1))
	must(t, err)
	if open := s.db.Stats().OpenTxN; open != 0 {
		t.Errorf("%d transactions are open while the backup is read, which keeps their pages from being reused", open)
	}
	must(t, logEntry(t, s, strings.Repeat("a", 2_000_000)))
	_, err = io.Copy(io.Discard, reader)
	must(t, err)
}

func TestAFileOfAnOlderFormatIsCheckedAndLeftAsItIs(t *testing.T) {
	t.Parallel()
	s, path := storeWithEntries(t, 0)
	must(t, s.db.Update(func(tx *bbolt.Tx) error {
		return errors.Join(tx.DeleteBucket([]byte(textsBucket)), tx.Bucket(metaBucket).Put([]byte("format"), []byte("2")))
	}))
	must(t, s.Close())
	before := readFile(t, path)
	_, err := CheckBackup(t.Context(), path)
	must(t, err)
	if !bytes.Equal(before, readFile(t, path)) {
		t.Error("the check changed the file")
	}
}
