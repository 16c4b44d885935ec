package main

import (
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// treatment is how the sink answers a call. All but a refusal take effect.
type treatment string

const (
	answered treatment = "answered"
	delayed  treatment = "answered late"
	refused  treatment = "refused with 422"
	broken   treatment = "answered 500"
	dropped  treatment = "dropped"
	stalled  treatment = "stalled"
)

var treatments = slices.Concat(
	slices.Repeat([]treatment{answered}, 9), slices.Repeat([]treatment{delayed}, 7), []treatment{refused, broken, dropped, stalled})

// dispatch is a call that reached the sink.
type dispatch struct {
	path, key string
	treatment treatment
}

// sink is an unreliable provider. It deduplicates nothing, and remembers every call.
type sink struct {
	*httptest.Server
	mu    sync.Mutex
	calls []dispatch
}

// newSink treats the nth call to a path alike in every run with that seed. It tells arrived of each call first.
func newSink(t *testing.T, seed uint64, arrived func(dispatch)) *sink {
	s := new(sink)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d := dispatch{path: r.URL.Path, key: r.Header.Get("Idempotency-Key")}
		arrived(d)
		lot := crc32.ChecksumIEEE(fmt.Append(nil, seed, d.path, len(s.find(func(old dispatch) bool { return old.path == d.path }))))
		d.treatment = treatments[lot%uint32(len(treatments))]
		s.mu.Lock()
		s.calls = append(s.calls, d)
		s.mu.Unlock()
		_, _ = io.Copy(io.Discard, r.Body) // or a hang-up would go unnoticed
		switch d.treatment {
		case delayed:
			time.Sleep(time.Duration(lot>>8%30) * time.Millisecond)
		case refused:
			w.WriteHeader(http.StatusUnprocessableEntity)
		case broken:
			w.WriteHeader(http.StatusInternalServerError)
		case dropped:
			panic(http.ErrAbortHandler)
		case stalled:
			<-r.Context().Done()
			panic(http.ErrAbortHandler)
		}
		fmt.Fprintf(w, `{"receipt": %q}`, d.key)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *sink) all() []dispatch { return s.find(func(dispatch) bool { return true }) }

func (s *sink) effects(path string) []dispatch {
	return s.find(func(d dispatch) bool { return d.path == path && d.treatment != refused })
}

func (s *sink) find(match func(dispatch) bool) (found []dispatch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.calls {
		if match(d) {
			found = append(found, d)
		}
	}
	return found
}
