package audit

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"testing"
	"time"
)

type records []Record

func (l records) LogSize() (int64, error)          { return int64(len(l)), nil }
func (l records) Leaf(i int64) (Leaf, error)       { return l[i].Leaf, nil }
func (l records) Content(i int64) (Content, error) { return l[i].Content, nil }

func logOf(t *testing.T, size int) (log records) {
	for i := range size {
		entry := Entry{Time: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), Type: "approved", Request: "r", Actor: "person:ana@example.com"}
		record, err := Seal(log, entry, Content{Salt: []byte("0123456789abcdef"), Data: fmt.Appendf(nil, `{"step":%d}`, i)})
		if err != nil {
			t.Fatal(err)
		}
		log = append(log, record)
	}
	return log
}

// treeHash is section 2.1 of RFC 6962, as written there.
func treeHash(log records) [32]byte {
	switch len(log) {
	case 0:
		return sha256.Sum256(nil)
	case 1:
		return sha256.Sum256(slices.Concat([]byte{0}, log[0].Leaf.Data))
	}
	k := 1 << (bits.Len(uint(len(log)-1)) - 1)
	left, right := treeHash(log[:k]), treeHash(log[k:])
	return sha256.Sum256(slices.Concat([]byte{1}, left[:], right[:]))
}

func TestTheRootIsThatOfRFC6962(t *testing.T) {
	log := logOf(t, 70)
	for size := range len(log) {
		if head, err := Head(log[:size]); err != nil || head.Hash != treeHash(log[:size]) || head.N != int64(size) {
			t.Fatalf("size %d: got %v, %v", size, head, err)
		}
	}
}

func TestTheEntryFormatIsFixed(t *testing.T) {
	want := fmt.Sprintf(`{"index":1,"time":"2030-01-02T03:04:05Z","type":"approved","request":"r","actor":"person:ana@example.com","hash":"%x"}`,
		sha256.Sum256([]byte(`0123456789abcdef{"step":1}`)))
	if got := string(logOf(t, 2)[1].Leaf.Data); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestVerifyNamesTheFirstBadEntry(t *testing.T) {
	if err := Verify(logOf(t, 9)); err != nil {
		t.Fatal(err)
	}
	for name, tamper := range map[string]func(records){
		"entry":   func(l records) { l[3].Leaf.Data = bytes.Replace(l[3].Leaf.Data, []byte("ana"), []byte("eve"), 1) },
		"content": func(l records) { l[3].Content.Data = []byte("{}") },
		"salt":    func(l records) { l[3].Content.Salt[0]++ },
		"subtree": func(l records) { l[3].Leaf.Hashes[2][0]++ },
		"order":   func(l records) { l[3], l[4] = l[4], l[3] },
	} {
		log := logOf(t, 9)
		tamper(log)
		if err := Verify(log); !strings.HasPrefix(fmt.Sprint(err), "entry 3:") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
