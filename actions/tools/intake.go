package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/semaphore"

	"github.com/assent/assent/actions"
)

const (
	maxCall = 16 << 20
	// smallCall is the most that a call can have without waiting for room.
	smallCall = 16 << 10
	// roomPatience ends before the least patient hosts give up.
	roomPatience = 20 * time.Second
	// maxNesting is the SDK's limit. Arguments that go less far past their own get a tool's usual refusal.
	maxNesting = 1000
	// maxTokens bounds what the SDK decodes by itself, at up to 200 bytes of memory for each.
	maxTokens = 200_000
)

// room bounds the bytes of one agent's large calls in progress, which planning and storing
// multiply by about forty. Each agent has its own, so that none can keep another waiting.
type room struct{ *semaphore.Weighted }

func newRoom() room { return room{semaphore.NewWeighted(maxCall)} }

// admit passes on a call that is within the limits, and answers any other.
func (m room) admit(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter, *http.Request, []byte)) {
	var body bytes.Buffer
	var err error = &http.MaxBytesError{}
	source := http.MaxBytesReader(w, r.Body, maxCall)
	if r.ContentLength <= maxCall {
		_, err = body.ReadFrom(io.LimitReader(source, smallCall+1))
	}
	if err == nil && body.Len() > smallCall {
		size := r.ContentLength
		if size < 0 {
			size = maxCall
		}
		waiting, stop := context.WithTimeout(r.Context(), roomPatience)
		defer stop()
		if m.Acquire(waiting, size) != nil {
			_, _ = io.Copy(io.Discard, source) // some clients read no reply before they have sent everything
			unavailable(w, "Your calls in progress are at the limit of 16 MiB together. Send large calls one at a time.")
			return
		}
		defer m.Release(size)
		body.Grow(int(max(r.ContentLength, 0)))
		_, err = body.ReadFrom(source)
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		http.Error(w, "Nothing was done: the call is larger than the limit of 16 MiB.", http.StatusRequestEntityTooLarge)
	case err != nil:
		http.Error(w, "Nothing was done: the call did not arrive whole.", http.StatusBadRequest)
	default:
		if problem := checkShape(body.Bytes()); problem != "" {
			http.Error(w, "Nothing was done: "+problem+".", http.StatusBadRequest)
		} else {
			serve(w, r, body.Bytes())
		}
	}
}

// checkShape says why the SDK must not see a call, if it must not. What lies inside an argument
// is not counted here: the SDK leaves it to the tool, which has a limit of its own.
func checkShape(body []byte) (problem string) {
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		return "send one JSON-RPC message at a time, not a batch"
	} else if len(body) <= maxNesting {
		return ""
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var path [2]string // the last strings at the top two levels, which are the keys of what is open below them
	for tokens := 0; tokens <= maxTokens; {
		token, err := dec.ReadToken()
		depth := dec.StackDepth()
		switch {
		case err == io.EOF: //nolint:errorlint // a call that is cut short has another error
			return ""
		case err != nil:
			return fmt.Sprintf("the call is not JSON from about byte %d on", dec.InputOffset())
		case depth > maxNesting:
			return fmt.Sprintf("the call nests far deeper than the limit of %d levels", actions.MaxDepth)
		case token.Kind() == '"' && depth > 0 && depth <= len(path):
			path[depth-1] = token.String()
		}
		if depth <= 3 || path != [2]string{"params", "arguments"} {
			tokens++
		}
	}
	return fmt.Sprintf("the call holds more than the limit of %d keys and values", maxTokens)
}
