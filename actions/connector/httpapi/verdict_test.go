package httpapi_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/httpapi"
	"github.com/assent/assent/approval"
)

const (
	succeeded approval.Code = ""
	failed                  = approval.CodeFailed
	unknown                 = approval.CodeUnknown
)

// firstAnswers is an API that gives the first of twoSteps this reply, and the second an empty 200.
func firstAnswers(t *testing.T, status int, body string) *harness {
	return newHarness(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/quotes" {
			w.Header().Set("Content-Type", "text/html")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}).useAction(twoSteps(`"path": "/second"`))
}

// wantOutcome runs both steps, and checks that the second is sent only after a success.
func (h *harness) wantOutcome(want approval.Code, words string) {
	h.Helper()
	err := h.runSteps(h.plan(`{}`))
	if want == succeeded {
		h.must(err)
		h.equal(2, len(h.requests()))
		return
	}
	h.wantError(err, want, words)
	h.equal(1, len(h.requests()))
}

// conditions are a succeeded_if and a failed_if, each "" if it is left out.
type conditions struct{ succeededIf, failedIf string }

func optional(source string) *string {
	if source == "" {
		return nil
	}
	return &source
}

// reopen gives the connector and the first step their conditions.
func (h *harness) reopen(connector, step conditions) {
	h.Helper()
	if h.action.Uses == "" {
		h.action.Steps[0].SucceededIf, h.action.Steps[0].FailedIf = optional(step.succeededIf), optional(step.failedIf)
	} else {
		h.action.SucceededIf, h.action.FailedIf = optional(step.succeededIf), optional(step.failedIf)
	}
	shop := actions.ConnectorConfig{
		Type:        "http",
		Settings:    &httpapi.Config{BaseURL: h.server.URL + "/v1"},
		SucceededIf: optional(connector.succeededIf),
		FailedIf:    optional(connector.failedIf),
		Secrets:     []string{"account-from-env"},
	}
	var err error
	h.catalog, err = actions.NewCatalog(actions.Site{Dir: h.dir}, map[string]actions.ConnectorConfig{"shop": shop}, map[string]actions.ActionConfig{"call": h.action})
	h.must(err)
}

var overOneMiB = `"` + strings.Repeat("x", 1<<20) + `"`

func TestA200ThatReportsAnErrorIsUnknownAndStopsLaterSteps(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ body, words string }{
		{`{"ok":false,"error":"no_such_user"}`, "ok: false, error: no_such_user"},
		{`{"data":null,"errors":[{"message":"Not allowed"}]}`, "Not allowed"},
		{`{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"Locked"}}`, "Locked"},
		{`[{"jsonrpc":"2.0","id":1,"result":7},{"jsonrpc":"2.0","id":2,"error":{"message":"Second"}}]`, "Second"},
		{`[{"id":"a","success":true},{"id":"b","success":false}]`, "success: false"},
		{`{"Success":"False","Message":"Over quota"}`, "Over quota"},
		{`{"ok":0}`, "ok: 0"},
		{`{"status":false,"message":"No such user"}`, "No such user"},
		{`{"result":false}`, "result: false"},
		{`{"status":"rejected"}`, "status: rejected"},
		{`{"status":"REQUEST_DENIED"}`, "REQUEST_DENIED"},
		{`{"error":{}}`, "error: {}"},
		{`{"jsonrpc":"2.0","id":1,"error":{"code":0,"message":""}}`, `"code":0`},
		{`Error executing tool add: no such user`, "no such user"},
		{`{"STATUS":"ERROR"}`, "STATUS: ERROR"},
		{`{"id":"pay_1","status":"failed"}`, "status: failed"},
		{`{"object":"error"}`, "object: error"},
		{`{"type":"error"}`, "type: error"},
		{`{"statusCode":500}`, "statusCode: 500"},
		{`{"status":"404 Not Found"}`, "404 Not Found"},
		{`{"code":"403","msg":"No"}`, "msg: No"},
		{`{"errcode":40013,"errmsg":"invalid appid"}`, "invalid appid"},
		{`{"error_message":"Denied"}`, "Denied"},
		{`{"error":true}`, "error: true"},
		{`{"errors":2}`, "errors: 2"},
		{`{"sent":4,"failed":["ada"]}`, `["ada"]`},
		{`Error: no such user`, "Error: no such user"},
		{"\ufeff" + `{"ok":false}`, "ok: false"},
		{"\xff\xfe" + strings.Join(strings.Split(`{"ok":false}`, ""), "\x00") + "\x00", "ok: false"},
		{`{"ok":false,"ok":true}`, "ok: false"},
		{`{"ok":false,"took":NaN}`, "ok: false"},
		{"{\"error\":\"caf\xe9\"}", "error: caf"},
		{"{\"progress\":1}\n{\"error\":\"Disk full\"}\n", "Disk full"},
		{`{"data":` + overOneMiB + `,"errors":["Past the cut"]}`, "Past the cut"},
		{`{"errors":[` + overOneMiB + `]}`, "too long to quote"},
		{`{"data":{"id":1},"err`, "broke off"},
		{`{"error":"bad key s3cr3t\u002ft0ken+value"}`, "bad key [secret])"},
		{`{"error":{"key":"s3cr3t\u002ft0ken+value"}}`, `{"key":"[secret]"}`},
	} {
		t.Run(actions.Clip(c.body, 60), func(t *testing.T) {
			firstAnswers(t, http.StatusOK, c.body).wantOutcome(unknown, c.words)
		})
	}
}

func TestA200ThatOnlyMentionsErrorsSucceeds(t *testing.T) {
	t.Parallel()
	for _, body := range []string{
		``,
		`[]`,
		`{"ok":true,"error":null}`,
		`{"errors":[]}`,
		`{"errors":{}}`,
		`{"error":false}`,
		`{"errors":0,"failed":0}`,
		`{"error":""}`,
		`{"error":{"code":0,"message":"OK"}}`,
		`{"errcode":0,"errmsg":"ok"}`,
		`{"status":200,"code":"201"}`,
		`{"code":40012}`,
		`{"status":true,"result":0}`,
		`{"status":0}`,
		`{"jsonrpc":"2.0","id":1,"result":7,"error":null}`,
		`{"jsonrpc":"2.0","id":1,"result":{"error":"part of the record"}}`,
		`{"data":{"ticket":{"error":"Crash on start","ok":false,"status":500}}}`,
		`{"id":7,"type":"error","code":404,"state":"failure","message":"A log line that was written"}`,
		`No error: all is well`,
		`[info] sent`,
		`{"data":` + overOneMiB + `,"errors":[]}`,
	} {
		t.Run(actions.Clip(body, 60), func(t *testing.T) {
			firstAnswers(t, http.StatusOK, body).wantOutcome(succeeded, "")
		})
	}
}

func TestConditionsDecideTheOutcome(t *testing.T) {
	t.Parallel()
	var (
		conflict = conditions{failedIf: `result.status == 409`}
		notOK    = conditions{failedIf: `result.body.ok == false`}
		declined = conditions{failedIf: `result.body.?verdict.orValue("") == "declined"`}
		gone     = conditions{succeededIf: `result.status in [200, 404]`}
		paid     = conditions{succeededIf: `result.body.paid`}
		both     = conditions{paid.succeededIf, conflict.failedIf}
	)
	for _, c := range []struct {
		conditions
		status int
		body   string
		want   approval.Code
		words  string
	}{
		{conflict, 409, ``, failed, "meets failed_if"},
		{conflict, 200, ``, succeeded, ""},
		{conflict, 200, `{"error":"Busy"}`, unknown, "Busy"},
		{conflict, 400, ``, unknown, "does not meet failed_if"},
		{conflict, 500, ``, unknown, "500"},
		{notOK, 200, `{"ok":false,"error":"no_such_user"}`, failed, "no_such_user"},
		{notOK, 200, "\ufeff" + `{"ok":false}`, failed, "meets failed_if"},
		{notOK, 200, `{"ok":true}`, succeeded, ""},
		{notOK, 200, `{}`, unknown, "no such key: ok"},
		{notOK, 502, `Bad gateway`, unknown, "cannot be tested with failed_if"},
		{declined, 200, `{"verdict":"declined"}`, failed, "meets failed_if"},
		{declined, 200, `{}`, succeeded, ""},
		{gone, 404, ``, succeeded, ""},
		{gone, 200, `{"error":"Overruled"}`, succeeded, ""},
		{gone, 201, ``, unknown, "does not meet succeeded_if"},
		{gone, 403, ``, failed, "403"},
		{paid, 200, `{"paid":"yes"}`, unknown, "not true or false"},
		{paid, 401, `Sign in`, failed, "401"},
		{both, 200, `{"paid":true}`, succeeded, ""},
		{both, 409, `Taken`, failed, "409"},
		{both, 409, `{"paid":true}`, unknown, "both"},
		{both, 200, `{"paid":false}`, unknown, "neither"},
		{conditions{gone.succeededIf, notOK.failedIf}, 200, `{}`, unknown, "cannot be tested with failed_if"},
		{conditions{failedIf: `!result.body.contains("sent")`}, 200, overOneMiB + "sent", unknown, "no such key: body"},
	} {
		t.Run(fmt.Sprint(c.conditions, c.status, actions.Clip(c.body, 40)), func(t *testing.T) {
			h := firstAnswers(t, c.status, c.body)
			h.reopen(conditions{}, c.conditions)
			h.wantOutcome(c.want, c.words)
		})
	}
}

func TestEachConditionOfAStepReplacesTheConnectors(t *testing.T) {
	t.Parallel()
	connector := conditions{`result.status == 202`, `result.status == 409`}
	for _, c := range []struct {
		step   conditions
		status int
		want   approval.Code
	}{
		{conditions{}, 202, succeeded},
		{conditions{}, 409, failed},
		{conditions{}, 200, unknown},
		{conditions{succeededIf: `result.status == 404`}, 404, succeeded},
		{conditions{succeededIf: `result.status == 404`}, 202, unknown},
		{conditions{succeededIf: `result.status == 404`}, 409, failed},
		{conditions{failedIf: `false`}, 409, unknown},
	} {
		t.Run(fmt.Sprint(c.step, c.status), func(t *testing.T) {
			h := newHarness(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(c.status) })
			h.reopen(connector, c.step)
			_, err := h.confirm(h.plan(simple))
			h.equal(c.want, approval.CodeOf(err))
			h.equal(1, len(h.requests()))
		})
	}
}

func TestConditionsDoNotSettleALostReply(t *testing.T) {
	t.Parallel()
	for _, always := range []conditions{{succeededIf: "true"}, {failedIf: "true"}} {
		h := newHarness(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		h.reopen(always, conditions{})
		_, err := h.confirm(h.plan(simple))
		h.wantError(err, unknown, "was lost")
	}
}

func TestASecretInAConditionIsNotQuoted(t *testing.T) {
	t.Parallel()
	h := newHarness(t, nil)
	h.reopen(conditions{succeededIf: `result.body.account == "account-from-env"`}, conditions{})
	_, err := h.confirm(h.plan(simple))
	h.wantError(err, unknown, `result.body.account == "[secret]"`)
}

func TestNewConditionsOfAStepMakeItStaleButLetAFollowUpGoOn(t *testing.T) {
	t.Parallel()
	h := firstAnswers(t, http.StatusOK, "")
	h.reopen(conditions{}, conditions{failedIf: "false"})
	plan := h.plan(`{}`)

	h.reopen(conditions{}, conditions{succeededIf: "true"})
	h.wantError(h.catalog.Check(t.Context(), plan, 0), approval.CodeStale, "changed the action")
	_, err := h.catalog.Execute(t.Context(), plan.Steps[0], key)
	h.wantError(err, failed, "not started")
	h.equal(0, len(h.requests()))

	intent, err := h.catalog.Parse("call", []byte(`{}`))
	h.must(err)
	intent.Earlier = &approval.Progress{Plan: plan, First: plan, Results: []json.RawMessage{nil}}
	_, err = h.catalog.Plan(t.Context(), intent)
	h.must(err)
}

func TestALookupTakesNoErrorForFacts(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status      int
		body, words string
	}{
		{200, `{"ok":false,"error":"rate_limited","total":1}`, "rate_limited"},
		{200, `{"object":"error","message":"Timed out","total":1}`, "Timed out"},
		{200, `{"id":1,"jsonrpc":"2.0","error":"Locked","total":1}`, "Locked"},
		{200, `[{"id":1,"jsonrpc":"2.0","error":"Locked"}]`, "Locked"},
		{207, `{"total":1}`, "207"},
	} {
		t.Run(c.body, func(t *testing.T) {
			var asked atomic.Bool
			h := newHarness(t, func(w http.ResponseWriter, _ *http.Request) {
				if !asked.Swap(true) {
					fmt.Fprint(w, `{"total":1}`)
					return
				}
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			}).useAction(refund)
			plan := h.plan(`{"a": 1}`)
			h.wantError(h.catalog.Check(t.Context(), plan, 0), approval.CodeUnavailable, c.words)
			_, err := h.tryPlan(`{"a": 1}`)
			h.wantError(err, approval.CodeUnavailable, c.words)
		})
	}
}

func TestALookupTakesTheRecordOfAFailure(t *testing.T) {
	t.Parallel()
	for body, mayReportError := range map[string]bool{
		`{"error":"Out of memory","id":7,"status":"failed"}`: false,
		`[{"error":"Out of memory","ok":false}]`:             false,
		`{"error":"Out of memory","status":"failed"}`:        false,
		`{"failed":3,"state":"failure","status":"450"}`:      false,
		`{"status":"done","success":false}`:                  true,
	} {
		h := newHarness(t, respondWith("application/json", body)).useAction(fmt.Sprintf(`{
			"lookups": {"job": {"uses": "shop.request", "with": {"method": "GET", "path": "/job"}, "pin": ["status"], "MayReportError": %v}},
			"steps": [{"uses": "shop.request", "with": {"method": "POST", "path": "/retry"}}]
		}`, mayReportError))
		plan := h.plan(`{}`)
		h.equal(body, string(plan.Lookups[0].Value))
		h.must(h.catalog.Check(t.Context(), plan, 0))
	}
}
