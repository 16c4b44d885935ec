package upstream

import (
	"runtime"
	"slices"
	"strings"
	"testing"
)

// liveMemory returns the bytes of heap and stack that are in use.
func liveMemory() int64 {
	runtime.GC()
	runtime.GC() // which empties the pools
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc + m.StackInuse)
}

// This test is not parallel, because it measures the whole process.
func TestAFloodFromAServerThatReadsNothingHoldsNoMemory(t *testing.T) {
	const most = 2 << 20
	messages := fakeArgs{Deaf: true, Times: 500, Size: 1000, Send: []string{
		`{"jsonrpc":"2.0","id":"ping-$N","method":"ping"}`,
		`{"jsonrpc":"2.0","id":"long-$N-$PAD","method":"ping"}`,
		`{"jsonrpc":"2.0","id":"ping-0","method":"ping"}`,
		`{"jsonrpc":"2.0","id":"ask-$N","method":"elicitation/create","params":{"message":"$PAD"}}`,
		`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"$PAD"}}`,
		`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":$N}}`,
		`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`,
		`{"jsonrpc":"2.0","id":"nobody-$N","result":{}}`,
	}}
	for _, c := range []struct {
		name, transport string
		flood           fakeArgs
	}{
		{"a child", "stdio", messages},
		{"a remote server", "sse", messages},
		{"lines of stderr", "stdio", fakeArgs{Stderr: true, Times: 5000, Size: 1000, Send: []string{"$PAD\n"}}},
		{"one line of stderr", "stdio", fakeArgs{Stderr: true, Times: 5000, Size: 1000, Send: []string{"$PAD"}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := connectFake(t, c.transport)
			before := liveMemory()
			h.callRead(c.flood) // whose reply comes after the flood
			if grown := liveMemory() - before; grown > most {
				t.Errorf("memory grew by %d bytes, want at most %d", grown, most)
			}
		})
	}
}

func TestAFloodFailsNoCallAndIsNotAnsweredInFull(t *testing.T) {
	eachTransport(t, []string{"stdio", "sse"}, func(t *testing.T, h harness) {
		const pings = 2000
		h.duringAWrite(func() {
			got := h.callRead(fakeArgs{Times: pings, Send: []string{`{"jsonrpc":"2.0","id":"ping-$N","method":"ping"}`}})
			if len(got.Answers) > pings/4 {
				t.Errorf("%d of %d pings were answered", len(got.Answers), pings)
			}
		})
	})
}

func TestAPingIsAnsweredAndAnyOtherRequestRefused(t *testing.T) {
	eachTransport(t, []string{"stdio", "sse"}, func(t *testing.T, h harness) {
		h.callRead(fakeArgs{Send: []string{`{"jsonrpc":"2.0","id":7,"method":"ping"}`, `{"jsonrpc":"2.0","id":"b","method":"roots/list"}`}})
		got := h.await("two answers", func(r report) bool { return len(r.Answers) == 2 }).Answers
		slices.Sort(got)
		if !strings.Contains(got[0], `"id":"b","error":{"code":-32601`) || !strings.Contains(got[1], `"id":7,"result":{}`) {
			t.Errorf("the answers are %q", got)
		}
	})
}

func TestAnAnnouncedChangeAsksForAListing(t *testing.T) {
	eachTransport(t, []string{"stdio", "sse"}, func(_ *testing.T, h harness) {
		h.callRead(fakeArgs{ListPadding: 1})
		h.callRead(fakeArgs{Send: []string{`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`}})
		h.await("the new description", func(report) bool {
			_, listed, _ := h.awaitSession(h.t.Context())
			return listed.tools["write"].Description == "x"
		})
	})
}
