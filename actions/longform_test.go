package actions_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// These tests change one thing at a time in the examples, and go through the config reader and the catalog.

func loadCatalog(s *Server) (*actions.Catalog, error) {
	c, err := s.LoadConfig()
	if err != nil {
		return nil, err
	}
	return c.Catalog, nil
}

func planAction(s *Server, action, arguments string) (*actions.Catalog, *approval.Plan, error) {
	s.T.Helper()
	catalog, err := loadCatalog(s)
	Check(s.T, err)
	intent, err := catalog.Parse(action, []byte(arguments))
	if err != nil {
		return nil, nil, err
	}
	plan, err := catalog.Plan(s.T.Context(), intent)
	return catalog, plan, err
}

func TestAMistakeInAnActionIsFoundAtTheStart(t *testing.T) {
	const firstIf = "if: size(lookups.search.customers) != 1"
	for want, edit := range map[string][2]string{
		`summary: in args.quantiy: args has no "quantiy"`:     {"Quote ${{ args.quantity", "Quote ${{ args.quantiy"},
		`target: in lookups.client.id: lookups has no`:        {"customer ${{ lookups.customer", "customer ${{ lookups.client"},
		"target: no step has run":                             {"customer ${{ lookups.customer.id", "${{ steps.create.result.id"},
		"rules.1.if: the condition is empty":                  {firstIf, "if:"},
		"is a YAML tag":                                       {firstIf, "if: ! has(args.email)"},
		"rules.1.if: size(args.email) is not true or false":   {firstIf, "if: size(args.email)"},
		"rules.3.refuse: the rule does nothing":               {"    summary:", "      - if: \"true\"\n    summary:"},
		"quantity.minimun: JSON Schema has no such keyword":   {"minimum: 1", "minimun: 1"},
		"email.format: there is no such format":               {"format: email", "format: mail"},
		"discount.default: it does not fit":                   {"default: 0", "default: 101"},
		"search.with.method: a lookup runs without approval":  {"GET, path: /customers,", "POST, path: /customers,"},
		"need one another's values":                           {`{email: "${{ args.email`, `{email: "${{ lookups.customer.email`},
		"steps.1.with.path: steps.send.result.id names no":    {"path: /quotes\n", "path: /quotes/${{ steps.send.result.id }}\n"},
		"a step's result can only be copied":                  {"steps.create.result.id", "steps.create.result.id.trim()"},
		"steps.2.with.query.q: a step's result can be used":   {`json: {to: "${{ lookups.customer.email`, `query: {q: "${{ steps.create.result.id`},
		"steps.1.with.path: values are escaped here":          {"path: /quotes\n", "path: ${{ args.product }}\n"},
		"steps.2.name: an earlier step is also called create": {"name: send", "name: create"},
		"a key cannot hold an expression":                     {"{to: ", `{"${{ args.product }}": `},
		"steps.2.with":                                        {"json: {to:", "body: {to:"},
		"a comma ends a value":                                {"{to: ", "{note: Thanks, Ada, to: "},
		"{{ args.… would be sent as it stands":                {"path: /quotes\n", "path: /quotes/{{ args.product }}\n"},
		"steps.2.with: ":                                      {"/send\"", "/send?to=${{ args.email }}\""},
		"Give json or form":                                   {"path: /quotes\n", "path: /quotes\n          form: {a: b}\n"},
		"search.with.query: got string, want object":          {`{email: "${{ args.email }}"}`, `"${{ args.email }}"`},
		"input.required: mail is not under properties":        {"required: [email", "required: [mail"},
		"customer.pin: give plain paths":                      {"pin: [email", `pin: ["items[*].sku"`},
		"steps.1.title: give one line":                        {"Create the quote", `"Quote ${{ args.product }}"`},
		"labels.max_discount: give one line":                  {"Largest discount (%)", strings.Repeat("x", 101)},
		"in plain digits":                                     {"{to: ", "{zip: 0123, to: "},
	} {
		t.Run(want, func(t *testing.T) {
			s, _ := InstallQuotes(t)
			_, err := loadCatalog(s.Edit(edit[0], edit[1]))
			Contains(t, fmt.Sprint(err), "assent.yaml:", want)
		})
	}
}

func TestWhatDoesNotFitOrCannotBeEvaluatedIsNotPlanned(t *testing.T) {
	for name, c := range map[string]struct {
		old, replacement, arguments string
		code                        approval.Code
	}{
		"an undeclared argument": {"", "", strings.Replace(AQuote, "{", `{"free": true, `, 1), approval.CodeInvalidInput},
		"a bad format":           {"", "", strings.Replace(AQuote, "ada@", "ada at ", 1), approval.CodeInvalidInput},
		"a fake placeholder":     {"{to: ", `{note: "${{ args.product }}", to: `, strings.Replace(AQuote, "LAMP-7", "~steps.create.result.id~", 1), approval.CodeInvalidInput},
		"a rule that fails":      {"> lookups.customer.max_discount", "> lookups.customer.limit", AQuote, approval.CodeRefused},
		"a rule of no truth":     {"if: args.discount > lookups.customer.max_discount", "if: args.product", AQuote, approval.CodeRefused},
		"a summary that fails":   {"to ${{ lookups.customer.name", "to ${{ lookups.customer.title", AQuote, approval.CodeRefused},
		"an absent path segment": {"path: /quotes\n", "path: /quotes/${{ lookups.customer.?region }}\n", AQuote, approval.CodeInvalidInput},
		"a blanked value":        {"    egress: true", "      X-Tenant: example.com\n    egress: true", AQuote, approval.CodeRefused},
		"a lookup that is down":  {"Bearer ", "Bearer expired", AQuote, approval.CodeUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := InstallQuotes(t)
			_, _, err := planAction(s.Edit(c.old, c.replacement), "send_quote", c.arguments)
			Equal(t, fmt.Sprint("code of ", err), approval.CodeOf(err), c.code)
		})
	}
}

func TestARuleThatNeedsNoLookupDoesNotWaitForOne(t *testing.T) {
	s, _ := InstallQuotes(t)
	s.Edit("Bearer ", "Bearer expired").Edit("    rules:\n", "    rules:\n      - {if: args.quantity > 10, refuse: Too many.}\n")
	_, _, err := planAction(s, "send_quote", AQuote)
	Equal(t, "error", fmt.Sprint(err), "Too many.")
}

func TestAnOptionalLookupThatFailsIsNoPreview(t *testing.T) {
	s, _ := InstallQuotes(t)
	s.Edit("    lookups:\n", "    lookups:\n      stock: {uses: sales.request, with: {method: GET, path: /stock}, pin: [count], optional: true}\n")
	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	r := bot.Prepare("send_quote", AQuote)
	Contains(t, r.Text, `"code":"no_preview"`)
	approver.Open(r.ApprovalURL).Is(http.StatusOK, "Warning: No preview of stock").Press("Approve")
	Equal(t, "status", (<-ConfirmInBackground(bot, r)).Status, "succeeded")
}

func TestOnlyPinnedValuesMakeARequestStale(t *testing.T) {
	for now, want := range map[string]approval.Code{
		`{"version": 3, "title": "Renamed"}`: "",
		`{"version": 4}`:                     approval.CodeStale,
		`{"version": "3"}`:                   approval.CodeStale,
		`{}`:                                 approval.CodeStale,
		"gone":                               approval.CodeStale,
	} {
		t.Run(now, func(t *testing.T) {
			s, tracker := installTasks(t)
			catalog, plan, err := planAction(s, "delete_task", `{"task": "T-12"}`)
			Check(t, err)
			tracker.Change(func() {
				tracker.Records["/tasks/T-12"] = now
				if now == "gone" {
					clear(tracker.Records)
				}
			})
			err = catalog.Check(t.Context(), plan, 0)
			Equal(t, "code", approval.CodeOf(err), want)
			if e, ok := errors.AsType[*approval.Error](err); ok && now != "gone" && e.Differences[0].Was == e.Differences[0].Now {
				t.Errorf("the difference does not show: %+v", e.Differences)
			}
		})
	}
}

func TestALookupSettlesADoubtOnlyOnEvidence(t *testing.T) {
	const open, done = `{"title": "A", "status": "open", "version": 3}`, `{"title": "A", "status": "done", "version": 4}`
	for name, c := range map[string]struct {
		before, after string
		age           time.Duration
		want          string
	}{
		"it changed":                   {open, done, 0, "succeeded"},
		"it was so before":             {done, done, time.Hour, "unknown"},
		"it may still be at work":      {open, open, time.Second, "unknown"},
		"it has had time, and has not": {open, open, time.Hour, "failed"},
		"the reply is something else":  {open, `{}`, time.Hour, "unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			s, tracker := installTasks(t)
			s.Edit(`if: lookups.task.status == "done"`, `if: "false"`).Edit(`current.status == "done"}`, `current.status == "done", did_not_happen: current.version == lookups.task.version}`)
			tracker.Records["/tasks/T-12"] = c.before
			catalog, plan, err := planAction(s, "complete_task", `{"task": "T-12"}`)
			Check(t, err)
			tracker.Change(func() { tracker.Records["/tasks/T-12"] = c.after })
			got := "unknown"
			if _, err = catalog.Reconcile(t.Context(), approval.Doubt{Plan: plan, Age: c.age}); err == nil {
				got = "succeeded"
			} else if approval.CodeOf(err) == approval.CodeFailed {
				got = "failed"
			}
			Equal(t, "outcome", got, c.want)
		})
	}
}

func TestAStepDoesNotRunWithoutTheValueThatItRefersTo(t *testing.T) {
	s, _ := InstallQuotes(t)
	catalog, plan, err := planAction(s, "send_quote", AQuote)
	Check(t, err)
	for result, usable := range map[string]bool{
		`{"body": {"id": 7}}`: true, `{"body": {"id": null}}`: false, `{"body": {"id": [7]}}`: false,
		`{"body": {"id": ""}}`: false, `{"body": {"id": ".."}}`: false, `{"body": {"id": "[secret]-7"}}`: false, `{"body": "OK"}`: false, "": false,
	} {
		_, err := catalog.Resolve(t.Context(), approval.Progress{Plan: plan, Results: []json.RawMessage{[]byte(result)}})
		Equal(t, "usable: "+result, err == nil, usable)
	}
}

func TestAStepIsNotStartedIfItsEvidenceIsAlreadyThere(t *testing.T) {
	s, tracker := installTasks(t)
	catalog, plan, err := planAction(s.Edit("      pin: [version]\n", ""), "complete_task", `{"task": "T-12"}`)
	Check(t, err)
	_, err = catalog.Resolve(t.Context(), approval.Progress{Plan: plan})
	Check(t, err)
	tracker.Change(func() { tracker.Records["/tasks/T-12"] = `{"status": "done"}` })
	_, err = catalog.Resolve(t.Context(), approval.Progress{Plan: plan})
	Contains(t, fmt.Sprint(err), "as if the step had happened already")
}

func TestADoubtThatAssentCannotResolveAsksForAPerson(t *testing.T) {
	s, _ := installTasks(t)
	_, plan, err := planAction(s, "delete_task", `{"task": "T-12"}`)
	Check(t, err)
	rotated, err := loadCatalog(s.Edit("Bearer ", "Bearer new-"))
	Check(t, err)
	_, err = rotated.Reconcile(t.Context(), approval.Doubt{Plan: plan})
	Contains(t, fmt.Sprint(approval.CodeOf(err), err), "outcome_unknown", "a person has to settle it")

	// The task is not there, but for all Assent knows it never was.
	s.Edit("new-", "").Edit("pin: [version]", "optional: true").Edit("Delete the task “${{ lookups.task.title }}”", "Delete it")
	catalog, plan, err := planAction(s, "delete_task", `{"task": "T-13"}`)
	Check(t, err)
	_, err = catalog.Reconcile(t.Context(), approval.Doubt{Plan: plan})
	Contains(t, fmt.Sprint(approval.CodeOf(err), err), "outcome_unknown", "a person has to settle it")
}

func TestAPinThatMatchesNothingIsAWarning(t *testing.T) {
	s, _ := installTasks(t)
	_, plan, err := planAction(s.Edit("pin: [version]", "pin: [revision]"), "delete_task", `{"task": "T-12"}`)
	Check(t, err)
	Contains(t, fmt.Sprint(plan.Warnings), "The pinned value revision is not in the task")
}

func TestAnAgentsKeyThatLooksLikeAnExpressionIsOnlyText(t *testing.T) {
	s, _ := InstallQuotes(t)
	s.Edit("{to: ", `{extra: "${{ args.extra }}", to: `).Edit("      properties:\n", "      properties:\n        extra: {type: object}\n")
	catalog, plan, err := planAction(s, "send_quote", strings.Replace(AQuote, "{", `{"extra": {"${{ user }}": 1}, `, 1))
	Check(t, err)
	step, err := catalog.Resolve(t.Context(), approval.Progress{Plan: plan, Results: []json.RawMessage{[]byte(`{"body": {"id": 7}}`)}})
	Check(t, err)
	Contains(t, string(step.Input), "${{ user }}")
}
