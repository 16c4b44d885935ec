package actions_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestQuotesCreatesAndSendsUnderOneApproval(t *testing.T) {
	s, sales := InstallQuotes(t)
	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	r := bot.Prepare("send_quote", AQuote)
	pg := approver.Open(r.ApprovalURL).Is(http.StatusOK, "/quotes/⟨create.id⟩/send", "Looked up by Assent", "Nothing runs if this changes: Email, Largest discount (%)")
	Equal(t, "heading", pg.Texts("h1"), "Quote 40 × LAMP-7 to Lovelace Ltd at 12.50% off")
	bot.Confirm(r)
	Equal(t, "effects before approval", sales.Effects.String(), "")

	approver.Approve(r)
	Contains(t, string(s.ConfirmTwentyTimes(r).Result), `"create":{"body":{"id":"N-1"}`, `"send":`)
	Equal(t, "effects", sales.Effects.String(), QuoteCreated+QuoteSent)
}

func TestQuotesRefusesAndSaysWhatIsAllowed(t *testing.T) {
	s, _ := InstallQuotes(t)
	bot := s.Start().Agent(BotKey)
	Contains(t, bot.Call("prepare_send_quote", strings.Replace(AQuote, "12.50", "15.01", 1)).Text,
		`"code":"refused"`, "Lovelace Ltd may get at most 15% off; you asked for 15.01%.", `"next_step":"Offer 15% or less."`)
	Contains(t, bot.Call("prepare_send_quote", strings.Replace(AQuote, "ada@", "bob@", 1)).Text,
		`"code":"refused"`, "0 customers have the address bob@example.com.")
	Contains(t, bot.Call("list_requests", "{}").Text, `"total":0`)
	s.Person(Ana).Open("/log").Is(http.StatusOK, "sales-bot asked for send_quote, and was refused", "at most 15% off", "0 customers")
	bot.Prepare("send_quote", strings.Replace(AQuote, "12.50", "15", 1))
}

func TestARefusedSecondStepIsPartialAndPreparingAgainRunsOnlyThatStep(t *testing.T) {
	s, sales := InstallQuotes(t)
	sales.Refuses = "/quotes/N-1/send"
	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	run := func() Reply {
		r := bot.Prepare("send_quote", AQuote)
		approver.Approve(r)
		got := <-ConfirmInBackground(bot, r)
		got.ApprovalURL = r.ApprovalURL
		return got
	}
	first := run()
	Contains(t, first.Text, `"code":"partial"`, "Only 1 of its 2 steps happened", "The mailbox is full")
	approver.Open(first.ApprovalURL).Is(http.StatusOK, "Partly done", "Succeeded", "Failed")
	Equal(t, "status of a follow-up that fails", run().Status, "partial")

	s.Write("assent.yaml", s.Read("assent.yaml")+"expiry: {decide: 1ms}\n")
	s.Restart()
	expiring := bot.Prepare("send_quote", AQuote)
	Eventually(t, "the follow-up expires", func() bool { return bot.Confirm(expiring).Status == "expired" })
	s.Edit("1ms", "1h").Restart()

	sales.Change(func() { sales.Refuses = "" })
	approver.Open(bot.Prepare("send_quote", AQuote).ApprovalURL).
		Is(http.StatusOK, "Finish the rest of: Quote 40", "Already done", "/quotes/N-1/send", "finished steps will not run again")
	Contains(t, run().Text, `"status":"succeeded"`, `"create":{"body":{"id":"N-1"}`)
	Equal(t, "effects", sales.Effects.String(), QuoteCreated+QuoteSent)
}

func TestARewordedRetryIsFlaggedToTheAgentAndTheApprover(t *testing.T) {
	s, _ := InstallQuotes(t)
	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	first := bot.Prepare("send_quote", AQuote)
	Lacks(t, first.Text+approver.Open(first.ApprovalURL).Source, "similar_request", "Warning:")
	approver.Approve(first)
	<-ConfirmInBackground(bot, first)

	for i := range 12 { // which must not bury it
		bot.Call("cancel_request", fmt.Sprintf(`{"token": %q}`, bot.Prepare("send_quote", strings.Replace(AQuote, "40", fmt.Sprint(i+1), 1)).Token))
	}
	for range 2 { // the reply to the first may be lost
		second := bot.Prepare("send_quote", strings.Replace(AQuote, "LAMP-7", "lamp 7", 1))
		Contains(t, second.Text, `"code":"similar_request"`, `"request_id":"`+first.RequestID+`","status":"succeeded"`)
		pg := approver.Open(second.ApprovalURL).Is(http.StatusOK, "This may be a duplicate", "Succeeded just now · "+first.Summary)
		Equal(t, "link", pg.Follow(first.Summary).URL.String(), first.ApprovalURL)
	}
}

func installTasks(t *testing.T) (*Server, *API) {
	return InstallExample(t, "tasks", map[string]string{"/tasks/T-12": `{"title": "Renew the lease", "status": "open", "assignee": null, "version": 3}`})
}

func TestTasksCreatesAssignsCompletesAndDeletes(t *testing.T) {
	s, tracker := installTasks(t)
	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	var want strings.Builder
	for _, c := range []struct{ action, arguments, heading, effect string }{
		{"create_task", `{"title": "Pay rent"}`, "Create the task “Pay rent”", `POST /tasks {"title":"Pay rent"}`},
		{"create_task", `{"title": "Move", "due": "2030-02-28"}`, "Create the task “Move”", `POST /tasks {"due":"2030-02-28","title":"Move"}`},
		{"assign_task", `{"task": "T-12", "assignee": "lee@example.com"}`, "Assign “Renew the lease” to lee@example.com", `PATCH /tasks/T-12 {"assignee":"lee@example.com","version":3}`},
		{"complete_task", `{"task": "T-12"}`, "Complete “Renew the lease”", `PATCH /tasks/T-12 {"status":"done","version":4}`},
		{"delete_task", `{"task": "T-12"}`, "Delete the task “Renew the lease”", `DELETE /tasks/T-12 `},
	} {
		r := bot.Prepare(c.action, c.arguments)
		Equal(t, "heading", approver.Open(r.ApprovalURL).Texts("h1"), c.heading)
		approver.Approve(r)
		Equal(t, "status", (<-ConfirmInBackground(bot, r)).Status, "succeeded")
		want.WriteString(c.effect + "\n")
		Equal(t, "effects", tracker.Effects.String(), want.String())
	}
	Equal(t, "code for a date that does not exist", bot.Call("prepare_create_task", `{"title": "Move", "due": "2030-02-30"}`).Error.Code, "invalid_input")
	Equal(t, "code for a task that does not exist", bot.Call("prepare_delete_task", `{"task": "T-13"}`).Error.Code, "refused")
}

func TestATaskThatIsEditedAfterApprovalIsNotDeleted(t *testing.T) {
	s, tracker := installTasks(t)
	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	r := bot.Prepare("delete_task", `{"task": "T-12"}`)
	approver.Approve(r)
	tracker.Change(func() { tracker.Records["/tasks/T-12"] = `{"title": "Renew the lease: urgent", "version": 4}` })
	got := bot.Confirm(r)
	Equal(t, "code", got.Error.Code, "stale")
	Contains(t, got.Error.Message, `task.version was "3", and is now "4"`)
	Equal(t, "cells", approver.Open(r.ApprovalURL).Texts("td"), "3|4")
	Equal(t, "effects", tracker.Effects.String(), "")
}

func TestALookupSettlesALostReplyWithNoPerson(t *testing.T) {
	s, tracker := installTasks(t)
	tracker.LosesReplies = true
	bot, approver := s.Start().Agent(BotKey), s.Person(Ana)
	for i, action := range []string{"complete_task", "delete_task"} {
		r := bot.Prepare(action, `{"task": "T-12"}`)
		approver.Approve(r)
		Eventually(t, "Assent finds out", func() bool { return bot.Confirm(r).Status == "succeeded" })
		approver.Open(r.ApprovalURL).Is(http.StatusOK, "recorded step 1 as unknown", "checked on step 1, and recorded it as succeeded")
		Equal(t, "effects", strings.Count(tracker.Effects.String(), "\n"), i+1)
	}
}
