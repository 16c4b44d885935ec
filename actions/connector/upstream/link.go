package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/approval"
)

var errResend = errors.New("the call was not sent a second time")

// link sits between the SDK's client and its transport. The SDK rounds the numbers in a schema,
// refuses a whole reply for one odd item, and can send a call twice; and its errors do not tell
// whether a call left. So an exchange takes the reply's own bytes, and records how far it got.
type link struct {
	transport mcp.Transport
	// limit is the size of the largest message that is read.
	limit int
	// end lets go of what the transport used, and returns what there is to say about it.
	end func() string
	// toolsChanged is called when the server announces a change. It must not wait.
	toolsChanged func()

	mcp.Connection
	pending sync.Map // jsonrpc.ID -> *exchange
	// version is the protocol's, once initialize has settled it.
	version atomic.Value
	// answers are those to the server's own requests that have yet to be sent.
	answers       chan *jsonrpc.Response
	stopAnswering context.CancelFunc
}

// exchange is one request, which travels down to the link in its context.
type exchange struct {
	method string

	mu sync.Mutex
	id jsonrpc.ID
	fate
	posted bool
}

// fate is what became of a request.
type fate struct {
	// sent is set unless the server provably got none of it.
	sent bool
	// status and header are those of the HTTP reply, if there was one.
	status int
	header http.Header
	// result and refusal are the server's own answer, if it gave one.
	result  json.RawMessage
	refusal *jsonrpc.Error
}

type exchangeKey struct{}

func exchangeIn(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

// valueless drops what the SDK noted about the agent's call, such as its protocol, which it would send on.
type valueless struct{ context.Context }

func (valueless) Value(any) any { return nil }

// observe runs an SDK call, and returns the fate of its request with that method.
func (l *link) observe(ctx context.Context, method string, call func(context.Context) error) (fate, error) {
	x := &exchange{method: method}
	err := call(context.WithValue(valueless{ctx}, exchangeKey{}, x))
	x.mu.Lock()
	defer x.mu.Unlock()
	l.pending.Delete(x.id)
	if cause, ok := errors.AsType[transportError](err); ok {
		err = cause
	}
	if errors.Is(err, errTooLarge) {
		err = errTooLarge
	}
	return x.fate, err
}

// notePost records the first POST alone: a later one is a cancellation, or an answer to a ping.
func (x *exchange) notePost(connected bool, status int, header http.Header, refusal *jsonrpc.Error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.posted || !x.id.IsValid() {
		return
	}
	x.posted, x.sent, x.status, x.header = true, connected, status, header
	if refusal != nil {
		x.refusal = refusal
	}
}

// Connect implements mcp.Transport.
func (l *link) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := l.transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	answering, stop := context.WithCancel(context.Background())
	l.Connection = conn
	l.answers = make(chan *jsonrpc.Response, maxAnswers)
	l.stopAnswering = stop
	go l.sendAnswers(answering)
	return l, nil
}

func (l *link) Write(ctx context.Context, msg jsonrpc.Message) error {
	req, _ := msg.(*jsonrpc.Request)
	if x := exchangeIn(ctx); x != nil && req != nil && req.Method == x.method {
		x.mu.Lock()
		again := x.id.IsValid()
		if !again {
			x.id, x.sent = req.ID, true
			l.pending.Store(req.ID, x)
		}
		x.mu.Unlock()
		if again {
			return errResend
		}
	} else if x != nil {
		ctx = context.WithValue(ctx, exchangeKey{}, nil) // so that its POST is not taken for the exchange's
	}
	// A write to a child that has stopped reading would outlast its context.
	written := make(chan error, 1)
	go func() { written <- l.Connection.Write(ctx, msg) }()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Read returns the next reply. The SDK sees none of the server's own requests and notifications.
func (l *link) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		msg, err := l.Connection.Read(ctx)
		if err != nil {
			l.stopAnswering()
			return nil, err
		}
		switch msg := msg.(type) {
		case *jsonrpc.Request:
			l.receive(msg)
		case *jsonrpc.Response:
			return msg, l.noteReply(msg)
		}
	}
}

// noteReply gives a reply to the exchange that waits for it, and readies it for the SDK.
func (l *link) noteReply(resp *jsonrpc.Response) (err error) {
	waiting, ok := l.pending.LoadAndDelete(resp.ID)
	if !ok {
		return nil
	}
	x := waiting.(*exchange)
	x.mu.Lock()
	defer x.mu.Unlock()
	if resp.Error != nil {
		refusal, _ := resp.Error.(*jsonrpc.Error) //nolint:errorlint // a wrapped one is the SDK's, not the server's
		if refusal != nil && refusal.Message == tooLargeReply.Message {
			resp.Error = errTooLarge
		} else {
			x.refusal = refusal
		}
		return nil
	}
	x.result = resp.Result
	var fields map[string]json.RawMessage
	if json.Unmarshal(resp.Result, &fields) != nil {
		return nil // it is for the caller to refuse the result
	}
	var version string
	if x.method == "initialize" && json.Unmarshal(fields["protocolVersion"], &version) == nil {
		l.version.Store(version)
	}
	if fields["ttlMs"] != nil { // a cached list would hide a changed tool
		delete(fields, "ttlMs")
		resp.Result, err = approval.Encode(fields)
	}
	return err
}
