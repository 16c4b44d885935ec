package httpapi_test

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/httpapi"
	"github.com/assent/assent/approval"
)

const (
	key    = "request-1"
	token  = "s3cr3t/t0ken+value"
	simple = `{"method":"POST","path":"/x"}`
)

// harness is a loopback server, and a connector for its /v1.
type harness struct {
	*testing.T
	server  *httptest.Server
	dir     string
	action  actions.ActionConfig
	catalog *actions.Catalog

	mu       sync.Mutex
	received []received
}

type received struct {
	Line, Host, Body string
	Header           http.Header
}

func newHarness(t *testing.T, handler http.HandlerFunc) *harness {
	h := newUnstartedHarness(t, handler)
	h.server.Start()
	h.configure(httpapi.Config{Headers: map[string]string{"Authorization": "Bearer " + token}})
	return h
}

func newUnstartedHarness(t *testing.T, handler http.HandlerFunc) *harness {
	h := &harness{T: t, dir: t.TempDir(), action: shortForm}
	h.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		h.mu.Lock()
		h.received = append(h.received, received{r.Method + " " + r.RequestURI + " " + r.Proto, r.Host, string(body), r.Header})
		h.mu.Unlock()
		if handler != nil {
			handler(w, r)
		}
	}))
	h.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(h.server.Close)
	return h
}

var shortForm = actions.ActionConfig{Uses: "shop.request"}

// open offers one action. supplied are the values that the environment gave to the settings.
func open(dir string, cfg httpapi.Config, action actions.ActionConfig, supplied ...string) (*actions.Catalog, error) {
	return actions.NewCatalog(actions.Site{Dir: dir},
		map[string]actions.ConnectorConfig{"shop": {Type: "http", Settings: &cfg, Secrets: supplied}},
		map[string]actions.ActionConfig{"call": action})
}

func (h *harness) configure(cfg httpapi.Config, supplied ...string) {
	h.Helper()
	if cfg.BaseURL == "" {
		cfg.BaseURL = h.server.URL + "/v1/"
	}
	var err error
	h.catalog, err = open(h.dir, cfg, h.action, supplied...)
	h.must(err)
}

// longForm reads an action from JSON, and gives it the arguments a and b, of any type.
func longForm(t *testing.T, source string) actions.ActionConfig {
	t.Helper()
	action := actions.ActionConfig{Input: json.RawMessage(`{"properties": {"a": {}, "b": {}}}`)}
	if err := json.Unmarshal([]byte(source), &action); err != nil {
		t.Fatal(err)
	}
	return action
}

func (h *harness) useAction(source string) *harness {
	h.Helper()
	h.action = longForm(h.T, source)
	h.configure(httpapi.Config{Headers: map[string]string{"Authorization": "Bearer " + token}})
	return h
}

// runSteps runs each step with the results of those before it, until one does not succeed.
func (h *harness) runSteps(plan *approval.Plan) error {
	done := approval.Progress{Plan: plan}
	for range plan.Steps {
		step, err := h.catalog.Resolve(h.Context(), done)
		if err != nil {
			return err
		}
		result, err := h.catalog.Execute(h.Context(), step, key)
		if err != nil {
			return err
		}
		done.Results = append(done.Results, result)
	}
	return nil
}

func (h *harness) tryPlan(arguments string) (*approval.Plan, error) {
	intent, err := h.catalog.Parse("call", []byte(arguments))
	if err != nil {
		return nil, err
	}
	return h.catalog.Plan(h.Context(), intent)
}

func (h *harness) plan(arguments string) *approval.Plan {
	h.Helper()
	plan, err := h.tryPlan(arguments)
	h.must(err)
	return plan
}

func (h *harness) confirm(plan *approval.Plan) (string, error) {
	h.Helper()
	h.must(h.catalog.Check(h.Context(), plan, 0))
	result, err := h.catalog.Execute(h.Context(), plan.Steps[0], key)
	return string(result), err
}

// sent confirms a plan, and returns the one request that it caused.
func (h *harness) sent(plan *approval.Plan) received {
	h.Helper()
	before := len(h.requests())
	_, err := h.confirm(plan)
	h.must(err)
	h.equal(before+1, len(h.requests()))
	return h.requests()[before]
}

func (h *harness) requests() []received {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.received)
}

// take returns the requests so far, and forgets them.
func (h *harness) take() (all []received) {
	h.mu.Lock()
	defer h.mu.Unlock()
	all, h.received = h.received, nil
	return all
}

func (h *harness) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *harness) equal(want, got any) {
	h.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		h.Errorf("-want +got:\n%s", diff)
	}
}

func (h *harness) wantError(err error, code approval.Code, text string) {
	h.Helper()
	if approval.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		h.Errorf("got %s: %v\nwant %s with %q", approval.CodeOf(err), err, code, text)
	}
}

func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func withPath(path string) string {
	return encode(map[string]string{"method": "POST", "path": path})
}

func shownURL(plan *approval.Plan) string { return plan.Steps[0].Blocks[0].Items[1].Value }
