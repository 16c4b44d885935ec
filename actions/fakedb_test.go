package actions_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// fakeDB is a connector with the shape of a database's. A statement is a table's name, and deletes as many of
// its rows as the first parameter says. A query lists as many rows.
type fakeDB struct {
	FreeForm bool `yaml:"free_form"`

	trials, executed atomic.Int64
	// extra is added to each count of deleted rows.
	extra atomic.Int64
	// duringTrial is called by Plan and Check, if it is set.
	duringTrial func()
	hash        func([]byte) string
}

type statement struct {
	SQL    string `json:"sql"`
	Params []int  `json:"params"`
}

const statementSchema = `{"type": "object", "required": ["sql", "params"], "additionalProperties": false,
	"properties": {"sql": {"type": "string"}, "params": {"type": "array", "minItems": 1}}}`

func (*fakeDB) Egress() string { return "" }

func (db *fakeDB) Open(site actions.Site) (*actions.Connector, error) {
	db.hash = site.Hash
	type op = actions.Op[statement, statement]
	literal := map[string]actions.Field{"sql": {Literal: func(text string) error {
		if strings.Contains(text, ";") {
			return errors.New("give one statement")
		}
		return nil
	}}}
	c := &actions.Connector{Destination: "a database", Timeout: time.Minute, Secrets: []string{"hunter2"}, Operations: map[string]actions.Operation{
		"execute": op{Schema: statementSchema, Fields: literal, Trial: true, Plan: db.plan, Check: db.check, Execute: db.execute},
		"query":   op{Schema: statementSchema, Fields: literal, List: db.list},
	}}
	if db.FreeForm {
		c.FreeForm = map[string]actions.Operation{
			"execute": op{Description: "Runs your statement.", Schema: statementSchema, Trial: true, Plan: db.plan},
			"query":   op{Description: "Runs your query.", Schema: statementSchema, List: db.list},
			"tables": actions.Op[struct{}, struct{}]{
				Description: "Lists the tables.", Schema: `{"type": "object", "additionalProperties": false}`,
				Read: func(context.Context, struct{}) (any, error) { return []string{"tasks"}, nil },
			},
		}
	}
	return c, nil
}

func (db *fakeDB) check(context.Context, statement) error {
	db.trials.Add(1)
	if db.duringTrial != nil {
		db.duringTrial()
	}
	return nil
}

func (db *fakeDB) plan(ctx context.Context, s statement) (actions.Draft[statement], error) {
	rows := []approval.RowCount{{Table: s.SQL, Deleted: s.Params[0] + int(db.extra.Load())}, {Table: "audit.Events", Inserted: 1}}
	return actions.Draft[statement]{Summary: "Delete from " + s.SQL, Rows: rows, Input: s}, db.check(ctx, s)
}

func (db *fakeDB) execute(context.Context, actions.Call[statement]) (any, error) {
	db.executed.Add(1)
	return nil, nil
}

func (*fakeDB) list(_ context.Context, s statement, page actions.Page) (actions.Listing, error) {
	listing := actions.Listing{Total: s.Params[0]}
	for id := page.Offset; id < min(listing.Total, page.Offset+page.Limit); id++ {
		listing.Items = append(listing.Items, json.RawMessage(fmt.Sprintf(`{"id": %d, "note": "hunter2"}`, id)))
	}
	return listing, nil
}

const purgeAction = `  purge:
    input: {required: [n], properties: {n: {type: integer}}}
    editable: [n]
    summary: "Delete ${{ rows.deleted }} of ${{ rows.total }}, ${{ rows.tables.users.total }} users, ${{ rows.tables.events.inserted }} events"
    rules:
      - {if: rows.tables.tasks.deleted > 100, refuse: "Not ${{ rows.tables['TASKS'].deleted }} tasks."}
      - {if: "rows.tables.users.deleted > 0 || 'users' in rows.tables || size(rows.tables) > 3", refuse: No users.}
      - {if: rows.deleted > 10, expires_in: 1h}
      - {if: args.n == 666, refuse: Not that number.}
    steps:
      - {uses: db.execute, with: {sql: tasks, params: ["${{ args.n }}"]}}
`

// installDB adds a fakeDB named db, and the action purge, to the standard config.
func installDB(t *testing.T, freeForm bool) (*Server, *fakeDB) {
	s, db := Install(t), new(fakeDB)
	s.ConnectorTypes = map[string]func() actions.Config{"fake": func() actions.Config { return db }}
	s.Edit("\nconnectors:\n", fmt.Sprintf("\nconnectors:\n  db: {type: fake, free_form: %v}\n", freeForm))
	return s.Edit("\nactions:\n", "\nactions:\n"+purgeAction), db
}

// addReads adds the section reads.
func addReads(s *Server, reads string) *Server {
	return s.Edit("\nactions:\n", "\nreads:\n"+reads+"\nactions:\n")
}
