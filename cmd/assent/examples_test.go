package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/assent/assent/actions/tools"
)

// The configs in docs/examples run here as they are, but for their addresses and keys.

// api stands in for an example's API. It serves records to GET, and counts every other call as an effect.
type api struct {
	mu      sync.Mutex
	records map[string]string
	// refuses has the paths at which it does nothing. With losesReplies, it acts and then hangs up.
	refuses      string
	losesReplies bool
	effects      buffer
}

func (a *api) change(fn func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	fn()
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	path := r.URL.RequestURI()
	w.Header().Set("Content-Type", "application/json")
	switch record, found := a.records[path]; {
	case r.Header.Get("Authorization") != "Bearer "+shopSecret:
		w.WriteHeader(http.StatusUnauthorized)
		return
	case r.Method == http.MethodPost && path == a.refuses:
		http.Error(w, "The mailbox is full", http.StatusUnprocessableEntity)
		return
	case r.Method == http.MethodPost:
	case !found:
		w.WriteHeader(http.StatusNotFound)
		return
	case r.Method == http.MethodGet:
		fmt.Fprint(w, record)
		return
	case r.Method == http.MethodDelete:
		delete(a.records, path)
	case r.Method == http.MethodPatch:
		var fields map[string]any
		_, _ = json.Unmarshal([]byte(record), &fields), json.Unmarshal(body, &fields)
		fields["version"] = fields["version"].(float64) + 1
		patched, _ := json.Marshal(fields)
		a.records[path] = string(patched)
	}
	fmt.Fprintf(&a.effects, "%s %s %s\n", r.Method, path, body)
	if a.losesReplies {
		panic(http.ErrAbortHandler)
	}
	fmt.Fprintf(w, `{"id": "N-%d"}`, strings.Count(a.effects.String(), "\n"))
}

func installExample(t *testing.T, name string, records map[string]string) (*server, *api) {
	s, a := install(t), &api{records: records}
	remote := httptest.NewServer(a)
	t.Cleanup(remote.Close)
	source, err := os.ReadFile("../../docs/examples/" + name + ".yaml")
	check(t, err)
	config := regexp.MustCompile(`base_url: \S+`).ReplaceAllString(string(source), "base_url: "+remote.URL)
	config = regexp.MustCompile(`\w+_TOKEN`).ReplaceAllString(config, "SHOP_TOKEN")
	s.write("assent.yaml", "url: "+s.url+"\n"+strings.Replace(config, strings.Repeat("0", 64), tools.KeyHash(botKey), 1))
	return s, a
}

func installQuotes(t *testing.T) (*server, *api) {
	return installExample(t, "quotes", map[string]string{
		"/customers?email=ada%40example.com": `{"customers": [{"id": "C-7"}]}`,
		"/customers?email=bob%40example.com": `{"customers": []}`,
		"/customers/C-7":                     `{"id": "C-7", "name": "Lovelace Ltd", "email": "ada@example.com", "max_discount": 15}`,
	})
}

const (
	aQuote       = `{"email": "ada@example.com", "product": "LAMP-7", "quantity": 40, "discount": 12.50}`
	quoteCreated = `POST /quotes {"customer":"C-7","discount":12.50,"product":"LAMP-7","quantity":40}` + "\n"
	quoteSent    = `POST /quotes/N-1/send {"to":"ada@example.com"}` + "\n"
)

func TestQuotesCreatesAndSendsUnderOneApproval(t *testing.T) {
	s, sales := installQuotes(t)
	bot, approver := s.start().agent(botKey), s.person(ana)
	r := bot.prepare("send_quote", aQuote)
	pg := approver.open(r.URL).is(http.StatusOK, "/quotes/⟨create.id⟩/send", "Looked up by Assent", "Nothing runs if this changes: email, max_discount")
	equal(t, "heading", pg.texts("h1"), "Quote 40 × LAMP-7 to Lovelace Ltd at 12.50% off")
	bot.confirm(r)
	equal(t, "effects before approval", sales.effects.String(), "")

	approver.approve(r)
	contains(t, string(s.confirmTwentyTimes(r).Result), `"create":{"body":{"id":"N-1"}`, `"send":`)
	equal(t, "effects", sales.effects.String(), quoteCreated+quoteSent)
}

func TestQuotesRefusesAndSaysWhatIsAllowed(t *testing.T) {
	s, _ := installQuotes(t)
	bot := s.start().agent(botKey)
	contains(t, bot.call("prepare_send_quote", strings.Replace(aQuote, "12.50", "15.01", 1)).text,
		`"code":"refused"`, "Lovelace Ltd may get at most 15% off; you asked for 15.01%.", `"next_step":"Offer 15% or less."`)
	contains(t, bot.call("prepare_send_quote", strings.Replace(aQuote, "ada@", "bob@", 1)).text,
		`"code":"refused"`, "0 customers have the address bob@example.com.")
	contains(t, bot.call("list_requests", "{}").text, `"total":0`)
	s.person(ana).open("/log").is(http.StatusOK, "sales-bot asked for send_quote, and was refused", "at most 15% off", "0 customers")
	bot.prepare("send_quote", strings.Replace(aQuote, "12.50", "15", 1))
}

func TestARefusedSecondStepIsPartialAndPreparingAgainRunsOnlyThatStep(t *testing.T) {
	s, sales := installQuotes(t)
	sales.refuses = "/quotes/N-1/send"
	bot, approver := s.start().agent(botKey), s.person(ana)
	run := func() reply {
		r := bot.prepare("send_quote", aQuote)
		approver.approve(r)
		got := <-bot.confirmInBackground(r)
		got.URL = r.URL
		return got
	}
	first := run()
	contains(t, first.text, `"code":"partial"`, "Only 1 of its 2 steps happened", "The mailbox is full")
	approver.open(first.URL).is(http.StatusOK, "Partly done", "Succeeded", "Failed")
	equal(t, "status of a follow-up that fails", run().Status, "partial")

	s.write("assent.yaml", s.read("assent.yaml")+"expiry: {decide: 1ms}\n")
	s.restart()
	expiring := bot.prepare("send_quote", aQuote)
	eventually(t, "the follow-up expires", func() bool { return bot.confirm(expiring).Status == "expired" })
	s.edit("1ms", "1h").restart()

	sales.change(func() { sales.refuses = "" })
	approver.open(bot.prepare("send_quote", aQuote).URL).
		is(http.StatusOK, "Finish the rest of: Quote 40", "Already done", "/quotes/N-1/send", "finished steps will not run again")
	contains(t, run().text, `"status":"succeeded"`, `"create":{"body":{"id":"N-1"}`)
	equal(t, "effects", sales.effects.String(), quoteCreated+quoteSent)
}

func TestARewordedRetryIsFlaggedToTheAgentAndTheApprover(t *testing.T) {
	s, _ := installQuotes(t)
	bot, approver := s.start().agent(botKey), s.person(ana)
	first := bot.prepare("send_quote", aQuote)
	lacks(t, first.text+approver.open(first.URL).source, "similar_request", "Warning:")
	approver.approve(first)
	<-bot.confirmInBackground(first)

	for i := range 12 { // which must not bury it
		bot.call("cancel_request", fmt.Sprintf(`{"token": %q}`, bot.prepare("send_quote", strings.Replace(aQuote, "40", fmt.Sprint(i+1), 1)).Token))
	}
	for range 2 { // the reply to the first may be lost
		second := bot.prepare("send_quote", strings.Replace(aQuote, "LAMP-7", "lamp 7", 1))
		contains(t, second.text, `"code":"similar_request"`, `"request_id":"`+first.ID+`","status":"succeeded"`)
		pg := approver.open(second.URL).is(http.StatusOK, "This may be a duplicate", "Succeeded just now · "+first.Summary)
		equal(t, "link", pg.follow(first.Summary).url.String(), first.URL)
	}
}

func installTasks(t *testing.T) (*server, *api) {
	return installExample(t, "tasks", map[string]string{"/tasks/T-12": `{"title": "Renew the lease", "status": "open", "assignee": null, "version": 3}`})
}

func TestTasksCreatesAssignsCompletesAndDeletes(t *testing.T) {
	s, tracker := installTasks(t)
	bot, approver := s.start().agent(botKey), s.person(ana)
	var want strings.Builder
	for _, c := range []struct{ action, arguments, heading, effect string }{
		{"create_task", `{"title": "Pay rent"}`, "Create the task “Pay rent”", `POST /tasks {"title":"Pay rent"}`},
		{"create_task", `{"title": "Move", "due": "2030-02-28"}`, "Create the task “Move”", `POST /tasks {"due":"2030-02-28","title":"Move"}`},
		{"assign_task", `{"task": "T-12", "assignee": "lee@example.com"}`, "Assign “Renew the lease” to lee@example.com", `PATCH /tasks/T-12 {"assignee":"lee@example.com","version":3}`},
		{"complete_task", `{"task": "T-12"}`, "Complete “Renew the lease”", `PATCH /tasks/T-12 {"status":"done","version":4}`},
		{"delete_task", `{"task": "T-12"}`, "Delete the task “Renew the lease”", `DELETE /tasks/T-12 `},
	} {
		r := bot.prepare(c.action, c.arguments)
		equal(t, "heading", approver.open(r.URL).texts("h1"), c.heading)
		approver.approve(r)
		equal(t, "status", (<-bot.confirmInBackground(r)).Status, "succeeded")
		want.WriteString(c.effect + "\n")
		equal(t, "effects", tracker.effects.String(), want.String())
	}
	equal(t, "code for a date that does not exist", bot.call("prepare_create_task", `{"title": "Move", "due": "2030-02-30"}`).Error.Code, "invalid_input")
	equal(t, "code for a task that does not exist", bot.call("prepare_delete_task", `{"task": "T-13"}`).Error.Code, "refused")
}

func TestATaskThatIsEditedAfterApprovalIsNotDeleted(t *testing.T) {
	s, tracker := installTasks(t)
	bot, approver := s.start().agent(botKey), s.person(ana)
	r := bot.prepare("delete_task", `{"task": "T-12"}`)
	approver.approve(r)
	tracker.change(func() { tracker.records["/tasks/T-12"] = `{"title": "Renew the lease: urgent", "version": 4}` })
	got := bot.confirm(r)
	equal(t, "code", got.Error.Code, "stale")
	contains(t, got.Error.Message, `task.version was "3", and is now "4"`)
	equal(t, "cells", approver.open(r.URL).texts("td"), "3|4")
	equal(t, "effects", tracker.effects.String(), "")
}

func TestALookupSettlesALostReplyWithNoPerson(t *testing.T) {
	s, tracker := installTasks(t)
	tracker.losesReplies = true
	bot, approver := s.start().agent(botKey), s.person(ana)
	for i, action := range []string{"complete_task", "delete_task"} {
		r := bot.prepare(action, `{"task": "T-12"}`)
		approver.approve(r)
		eventually(t, "Assent finds out", func() bool { return bot.confirm(r).Status == "succeeded" })
		approver.open(r.URL).is(http.StatusOK, "recorded step 1 as unknown", "checked on step 1, and recorded it as succeeded")
		equal(t, "effects", strings.Count(tracker.effects.String(), "\n"), i+1)
	}
}
