package upstream

import (
	"context"
	"encoding/json"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/time/rate"
)

// The link handles a server's own requests and notifications. The SDK would queue them without limit,
// and start a goroutine for each request, which lasts until the server has read the answer.

const (
	// maxAnswers is how many answers may wait to be sent. A request that comes then gets none.
	maxAnswers = 64
	// answersPerSecond keeps a flood from using up this machine's ports, since each answer over HTTP takes a connection.
	answersPerSecond = 10
	answerTimeout    = 10 * time.Second
	// maxRequestID is the length of the longest id that is answered.
	maxRequestID = 1024
)

var errNoSuchMethod = &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "this client answers only ping"}

// receive handles a request or a notification, and never waits.
func (l *link) receive(req *jsonrpc.Request) {
	if !req.IsCall() {
		if req.Method == "notifications/tools/list_changed" {
			l.toolsChanged()
		}
		return
	}
	if id, _ := req.ID.Raw().(string); len(id) > maxRequestID {
		return
	}
	answer := &jsonrpc.Response{ID: req.ID, Error: errNoSuchMethod}
	if req.Method == "ping" {
		answer = &jsonrpc.Response{ID: req.ID, Result: json.RawMessage("{}")}
	}
	select {
	case l.answers <- answer:
	default:
	}
}

// sendAnswers sends the answers, one at a time, until ctx ends.
func (l *link) sendAnswers(ctx context.Context) {
	pace := rate.NewLimiter(answersPerSecond, maxAnswers)
	for pace.Wait(ctx) == nil {
		select {
		case answer := <-l.answers:
			limited, cancel := context.WithTimeout(ctx, answerTimeout)
			_ = l.Connection.Write(limited, answer) // a broken connection shows in the next call
			cancel()
		case <-ctx.Done():
		}
	}
}
