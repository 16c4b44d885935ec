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

// api is a loopback server, and a connector for its /v1.
type api struct {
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

func newAPI(t *testing.T, handler http.HandlerFunc) *api {
	a := unstarted(t, handler)
	a.server.Start()
	a.configure(httpapi.Config{Headers: map[string]string{"Authorization": "Bearer " + token}})
	return a
}

func unstarted(t *testing.T, handler http.HandlerFunc) *api {
	a := &api{T: t, dir: t.TempDir(), action: shortForm}
	a.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		a.mu.Lock()
		a.received = append(a.received, received{r.Method + " " + r.RequestURI + " " + r.Proto, r.Host, string(body), r.Header})
		a.mu.Unlock()
		if handler != nil {
			handler(w, r)
		}
	}))
	a.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(a.server.Close)
	return a
}

var shortForm = actions.ActionConfig{Uses: "shop.request"}

// open offers one action. supplied are the values that the environment gave to the settings.
func open(dir string, cfg httpapi.Config, action actions.ActionConfig, supplied ...string) (*actions.Catalog, error) {
	return actions.NewCatalog(actions.Site{Dir: dir},
		map[string]actions.ConnectorConfig{"shop": {Type: "http", Settings: &cfg, Secrets: supplied}},
		map[string]actions.ActionConfig{"call": action})
}

func (a *api) configure(cfg httpapi.Config, supplied ...string) {
	a.Helper()
	if cfg.BaseURL == "" {
		cfg.BaseURL = a.server.URL + "/v1/"
	}
	var err error
	a.catalog, err = open(a.dir, cfg, a.action, supplied...)
	a.must(err)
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

func (a *api) offer(source string) *api {
	a.Helper()
	a.action = longForm(a.T, source)
	a.configure(httpapi.Config{Headers: map[string]string{"Authorization": "Bearer " + token}})
	return a
}

// runSteps runs each step with the results of those before it, until one does not succeed.
func (a *api) runSteps(plan *approval.Plan) error {
	done := approval.Progress{Plan: plan}
	for range plan.Steps {
		step, err := a.catalog.Resolve(a.Context(), done)
		if err != nil {
			return err
		}
		result, err := a.catalog.Execute(a.Context(), step, key)
		if err != nil {
			return err
		}
		done.Results = append(done.Results, result)
	}
	return nil
}

func (a *api) try(arguments string) (*approval.Plan, error) {
	intent, err := a.catalog.Parse("call", []byte(arguments))
	if err != nil {
		return nil, err
	}
	return a.catalog.Plan(a.Context(), intent)
}

func (a *api) plan(arguments string) *approval.Plan {
	a.Helper()
	plan, err := a.try(arguments)
	a.must(err)
	return plan
}

func (a *api) confirm(plan *approval.Plan) (string, error) {
	a.Helper()
	a.must(a.catalog.Check(a.Context(), plan, 0))
	result, err := a.catalog.Execute(a.Context(), plan.Steps[0], key)
	return string(result), err
}

// sent confirms a plan, and returns the one request that it caused.
func (a *api) sent(plan *approval.Plan) received {
	a.Helper()
	before := len(a.requests())
	_, err := a.confirm(plan)
	a.must(err)
	a.equal(before+1, len(a.requests()))
	return a.requests()[before]
}

func (a *api) requests() []received {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.received)
}

// take returns the requests so far, and forgets them.
func (a *api) take() (all []received) {
	a.mu.Lock()
	defer a.mu.Unlock()
	all, a.received = a.received, nil
	return all
}

func (a *api) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a *api) equal(want, got any) {
	a.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		a.Errorf("-want +got:\n%s", diff)
	}
}

func (a *api) wantError(err error, code approval.Code, text string) {
	a.Helper()
	if approval.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		a.Errorf("got %s: %v\nwant %s with %q", approval.CodeOf(err), err, code, text)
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
