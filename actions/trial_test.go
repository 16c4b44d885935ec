package actions_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/approval"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestRulesOnRowsRunAfterTheTrialAndTheOthersBefore(t *testing.T) {
	s, db := installDB(t, false)
	_, _, err := planAction(s, "purge", `{"n": 666}`)
	Contains(t, fmt.Sprint(err), "Not that number.")
	Equal(t, "trials", db.trials.Load(), 0)

	_, _, err = planAction(s, "purge", `{"n": 101}`)
	Contains(t, fmt.Sprint(err), "Not 101 tasks.")

	catalog, plan, err := planAction(s, "purge", `{"n": 3}`)
	Check(t, err)
	Equal(t, "summary", plan.Summary, "Delete 3 of 4, 0 users, 1 events")
	Equal(t, "counts", plan.Steps[0].Rows[0], approval.RowCount{Table: "tasks", Deleted: 3})
	Equal(t, "time to decide", plan.Requirement.ExpiresIn, 0)

	edited, _, err := catalog.Amend(plan, map[string]string{"n": "11"})
	Check(t, err)
	plan, err = catalog.Plan(t.Context(), edited)
	Check(t, err)
	Equal(t, "time to decide after an edit", plan.Requirement.ExpiresIn, time.Hour)
}

func TestARuleOnRowsMakesAPermissionProvisional(t *testing.T) {
	s, _ := installDB(t, false)
	catalog, err := loadCatalog(s.Edit("args.n == 666", "agent == 'intern'"))
	Check(t, err)
	p, err := catalog.CheckRules(approval.Intent{Action: "purge", Agent: "bot"})
	Check(t, err)
	Equal(t, "provisional", p.Provisional, true)
}

func TestAFollowUpCountsItsFinishedStepsAndNeedsNoLess(t *testing.T) {
	s, db := installDB(t, false)
	s.Edit(`params: ["${{ args.n }}"]}}`, `params: ["${{ args.n }}"]}}`+"\n      - {uses: db.execute, with: {sql: tasks, params: [6]}}")
	catalog, first, err := planAction(s, "purge", `{"n": 6}`)
	Check(t, err)
	followUp := func(extra int64) (*approval.Plan, error) {
		db.extra.Store(extra)
		done := &approval.Progress{Plan: first, First: first}
		done.Results = append(done.Results, nil)
		return catalog.Plan(t.Context(), approval.Intent{Action: "purge", Arguments: first.Arguments, Earlier: done})
	}
	plan, err := followUp(-5)
	Check(t, err)
	Contains(t, plan.Summary, "Finish the rest of: Delete 7 of 9")
	Equal(t, "time to decide", plan.Requirement.ExpiresIn, time.Hour)
	_, err = followUp(90)
	Contains(t, fmt.Sprint(err), "Not 102 tasks.")
}

func TestACallersTrialsRunOneAtATime(t *testing.T) {
	s, db := installDB(t, false)
	catalog, planned, err := planAction(s, "purge", `{"n": 1}`)
	Check(t, err)
	plan := func(ctx context.Context, agent, subject string) error {
		_, err := catalog.Plan(ctx, approval.Intent{Action: "purge", Arguments: planned.Arguments, Agent: agent, Subject: subject})
		return err
	}
	started, finish := make(chan struct{}), make(chan struct{})
	db.duringTrial = func() {
		started <- struct{}{}
		<-finish
	}
	var running sync.WaitGroup
	for _, caller := range [][2]string{{"bot", ""}, {"bot", "ana"}, {"other", ""}} {
		running.Go(func() {
			if err := plan(t.Context(), caller[0], caller[1]); err != nil {
				t.Error(err)
			}
		})
		<-started
	}
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	Equal(t, "a second plan", approval.CodeOf(plan(brief, "bot", "")), approval.CodeUnavailable)
	planned.Agent = "bot"
	Equal(t, "a check", approval.CodeOf(catalog.Check(brief, planned, 0)), approval.CodeUnavailable)
	close(finish)
	running.Wait()
	db.duringTrial = nil
	Check(t, catalog.Check(t.Context(), planned, 0))
}

func TestNothingIsTriedOutUnderAStop(t *testing.T) {
	s, db := installDB(t, false)
	bot, ana := s.Start().Agent(BotKey), s.Person(Ana)
	r := bot.Prepare("purge", `{"n": 1}`)
	Check(t, s.StopSwitch("on", ""))
	Equal(t, "a prepare", bot.Call("prepare_purge", `{"n": 2}`).Error.Code, approval.CodeUnavailable)
	Equal(t, "a check", bot.Call("check_permission", `{"action": "purge", "arguments": {"n": 2}}`).Error.Code, approval.CodeUnavailable)
	Contains(t, EditRequest(ana, r, "arg.n", "2").Text(), "cannot be tried out")
	Equal(t, "a repeated prepare", bot.Call("prepare_purge", `{"n": 1}`).RequestID, r.RequestID)
	Equal(t, "trials", db.trials.Load(), 1)
	Check(t, s.StopSwitch("off", ""))
	bot.Prepare("purge", `{"n": 2}`)
}

func TestFreeFormOperationsAreOfferedAndRunAsTheirCounterparts(t *testing.T) {
	s, db := installDB(t, true)
	Contains(t, s.Remarks(), "free_form also offers db.execute as db_execute, without the rules of the action purge")
	s.Edit("\nactions:\n", "\nactions:\n  db_execute: {uses: db.execute, rules: [{if: rows.deleted > 5, refuse: Too many.}]}\n")
	Lacks(t, s.Remarks(), "also offers")
	bot := s.Edit(`actions: ["*"]`, "actions: [db_execute, db_query, db_tables]").Start().Agent(BotKey)

	Contains(t, bot.Call("prepare_db_execute", `{"sql": "users", "params": [6]}`).Error.Message, "Too many.")
	Equal(t, "status", Complete(bot, s.Person(Ana), "db_execute", `{"sql": "users", "params": [5]}`).Status, "succeeded")
	Equal(t, "two plans and a check", db.trials.Load(), 3)
	Equal(t, "executed", db.executed.Load(), 1)
	Equal(t, "tables", string(bot.Call("db_tables", `{}`).Result), `{"rows":["tasks"],"total":1}`)
	Equal(t, "query", string(bot.Call("db_query", `{"sql": "x", "params": [9], "limit": 1, "cursor": "4"}`).Result),
		`{"rows":[{"id":4,"note":"[secret]"}],"total":9,"next_cursor":"5"}`)
}

func TestSiteHashDependsOnTheKeyAtTheCall(t *testing.T) {
	s, db := installDB(t, false)
	catalog, err := loadCatalog(s)
	Check(t, err)
	catalog.AccountKey = []byte("one")
	first := db.hash([]byte("a"))
	Equal(t, "the same value", db.hash([]byte("a")), first)
	Differs(t, "another value", db.hash([]byte("b")), first)
	catalog.AccountKey = []byte("two")
	Differs(t, "another key", db.hash([]byte("a")), first)
}

func TestAMistakeWithADatabaseIsFoundAtTheStart(t *testing.T) {
	const actions, step = "\nactions:\n", "uses: db.execute, with: {sql: tasks"
	for want, edit := range map[string][2]string{
		"with.sql: it takes no ${{ }}, since a value could change what it does; put values in params": {"sql: tasks", `sql: "${{ args.n }}"`},

		"with.sql: give one statement":          {"sql: tasks", `sql: "a; b"`},
		"steps.1.uses: db.query only reads":     {step, "uses: db.query, with: {sql: tasks"},
		"x.uses: db.query only reads":           {actions, actions + "  x: {uses: db.query}\n"},
		"give the connector db free_form: true": {actions, actions + "  x: {uses: db.execute}\n"},
		"Only the rules, summary and target":    {`["${{ args.n }}"]`, `["${{ rows.total }}"]`},
		"only if a step is tried out":           {actions, actions + "  x: {uses: mail.send, rules: [{if: rows.total > 1, approvals: 1}]}\n"},
		`rows has no "delted"`:                  {"rows.deleted > 10", "rows.delted > 10"},
		`there is no action "db_execute"`:       {`actions: ["*"]`, "actions: [db_execute]"},
	} {
		t.Run(want, func(t *testing.T) {
			s, _ := installDB(t, false)
			Contains(t, s.Edit(edit[0], edit[1]).Mistakes(), "assent.yaml:", want)
		})
	}
}
