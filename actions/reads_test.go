package actions_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/assent/assent/approval"
	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

type readPage struct {
	Rows       []json.RawMessage
	Total      int
	Text       string
	NextCursor string `json:"next_cursor"`
}

// readAll follows a read's next_actions to the end, and returns each page.
func readAll(bot Agent, tool, arguments string) (pages []readPage) {
	bot.T.Helper()
	for {
		r := bot.Call(tool, arguments)
		Equal(bot.T, "status of "+r.Error.Message, r.Status, "ok")
		AtMost(bot.T, "bytes in a result", len(r.Result), 32<<10)
		var reply struct {
			Result readPage
			Next   []struct{ Arguments json.RawMessage } `json:"next_actions"`
		}
		Check(bot.T, json.Unmarshal([]byte(r.Text), &reply))
		pages = append(pages, reply.Result)
		if reply.Next == nil {
			return pages
		}
		arguments = string(reply.Next[0].Arguments)
	}
}

const tasksRead = `  tasks:
    input: {properties: {limit: {type: integer, default: 45}}}
    uses: db.query
    with: {sql: tasks, params: ["${{ args.limit }}"]}`

func TestAReadGivesAListInPagesToTheAgentsThatMayUseIt(t *testing.T) {
	s, _ := installDB(t, false)
	addReads(s, tasksRead+"\n  other: {uses: db.query, with: {sql: x, params: [1]}}")
	bot := s.Edit(`actions: ["*"]`, "actions: [tasks]").Start().Agent(BotKey)
	Contains(t, ToolNames(bot), "tasks")
	Lacks(t, ToolNames(bot), "other")
	Equal(t, "another's read", bot.Call("other", `{}`).Error.Code, approval.CodeForbidden)

	pages := readAll(bot, "tasks", `{}`)
	Equal(t, "pages", len(pages), 3)
	Equal(t, "total", pages[2].Total, 45)
	Contains(t, string(pages[2].Rows[4]), `"id":44`)
	Equal(t, "pages with the read's own limit", len(readAll(bot, "tasks", `{"limit": 7, "page_limit": 2.0}`)), 4)
	Equal(t, "no rows", string(bot.Call("tasks", `{"limit": 0}`).Result), `{"rows":[],"total":0}`)
	for _, wrong := range []string{`{"cursor": "-1"}`, `{"cursor": "0.00000000.9999"}`, `{"page_limit": 201}`, `{"owner": 1}`} {
		Equal(t, wrong, bot.Call("tasks", wrong).Error.Code, approval.CodeInvalidInput)
	}
	Contains(t, s.Export(), `"reads.tasks"`, "uses: db.query")
}

func TestAReadOfAnAPIIsBoundedWhateverItsShape(t *testing.T) {
	long := `{"text":"` + strings.Repeat(`é\"`, 20_000) + `"}`
	var calls atomic.Int64
	url := ServeForTest(t, func(w http.ResponseWriter, r *http.Request) {
		body, ok := map[string]string{
			"/wrapped": `{"data": {"items": [1, 2.50]}, "more": true}`, "/null": `{"data": {"items": null}}`, "/number": "7", "/long": long,
			"/rows": "[1," + long + ",3]", "/changing": fmt.Sprintf(`{"a": %d, "b": %s}`, calls.Add(1), long),
		}[r.URL.Path]
		w.Header().Set("Content-Type", "application/json")
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, body)
	})
	const get = `input: {properties: {p: {type: string}}}, uses: site.request, with: {method: GET, path: "/${{ args.p }}"}`
	s := Install(t).Edit("\nconnectors:\n", fmt.Sprintf("\nconnectors:\n  site: {type: http, base_url: %q}\n", url))
	bot := addReads(s, "  get: {"+get+"}\n  items: {list: data.items, "+get+"}").Start().Agent(BotKey)

	Equal(t, "a wrapped list", string(bot.Call("items", `{"p": "wrapped"}`).Result), `{"rows":[1,2.50],"total":2,"beside":{"more":true}}`)
	Equal(t, "a null list", string(bot.Call("items", `{"p": "null"}`).Result), `{"rows":[],"total":0}`)
	Contains(t, bot.Call("items", `{"p": "number"}`).Error.Message, "no list at data.items")
	Equal(t, "an object", string(bot.Call("get", `{"p": "null"}`).Result), `{"data":{"items":null}}`)
	Equal(t, "a number", string(bot.Call("get", `{"p": "number"}`).Result), `{"value":7}`)
	Contains(t, bot.Call("get", `{"p": "gone"}`).Text, "not_found", "Check the arguments")

	joined := func(text string, pages []readPage) string {
		for _, page := range pages {
			text += page.Text
		}
		return text
	}
	Equal(t, "a long object", joined("", readAll(bot, "get", `{"p": "long"}`)), long)
	pages := readAll(bot, "get", `{"p": "rows"}`)
	Equal(t, "the row after a long one", string(pages[len(pages)-1].Rows[0]), "3")
	var row readPage
	Check(t, json.Unmarshal(pages[1].Rows[0], &row))
	Equal(t, "a long row", joined(row.Text, readAll(bot, "get", fmt.Sprintf(`{"p": "rows", "cursor": %q}`, row.NextCursor))), long)

	Check(t, json.Unmarshal(bot.Call("get", `{"p": "changing"}`).Result, &row))
	Contains(t, bot.Call("get", fmt.Sprintf(`{"p": "changing", "cursor": %q}`, row.NextCursor)).Message, "has changed")
}

func TestReadsOfAnAPIAndOfAnMCPServerRunAsTheUser(t *testing.T) {
	d := InstallWithExchange(t)
	addReads(d.Server, `  mine: {uses: orders.request, with: {method: GET, path: "/orders/${{ user }}"}}
  news: {uses: wiki.read, with: {page: news}}
  wiki_write: {uses: wiki.read, with: {page: other}}`)
	Contains(t, d.Remarks(), "wiki.read is also offered as wiki_read, with any arguments, beside the read news")
	d.Start()
	user := d.User(Ana)
	Equal(t, "an API", string(user.Call("mine", `{}`).Result), `{"echo":"Bearer [secret]","total":100}`)
	Equal(t, "a tool", string(user.Call("news", `{}`).Result), `{"data":{"text":"For id-`+Ana+`, with Bearer [secret]"}}`)
	Contains(t, d.Calls.String(), "GET /orders/"+Ana+" by id-"+Ana)
	Contains(t, ToolNames(user), "prepare_wiki_write_")
	Contains(t, d.Agent(BotKey).Call("mine", `{}`).Error.Message, "runs as the user")
}

func TestAMistakeInAReadIsFoundAtTheStart(t *testing.T) {
	const query = "uses: db.query, with: {sql: x, params: [1]}"
	for want, read := range map[string]string{
		"reads.get_request: Assent's own":       "get_request: {" + query + "}",
		"reads.purge: an action has this name":  "purge: {" + query + "}",
		"reads.x.list: db.query gives a list":   "x: {list: items, " + query + "}",
		"db.execute has effects":                "x: {uses: db.execute}",
		`there is no operation "db.tables"`:     "x: {uses: db.tables}",
		"reads.x.uses: name the operation":      "x: {description: Reads.}",
		"with.method: a read runs without":      "x: {uses: site.request, with: {method: POST, path: /a}}",
		"reads.x.with.sql: it takes no ${{ }},": `x: {uses: db.query, with: {sql: "${{ user }}", params: [1]}}`,
	} {
		t.Run(want, func(t *testing.T) {
			s, _ := installDB(t, true)
			s.Edit("\nconnectors:\n", "\nconnectors:\n  site: {type: http, base_url: \"http://127.0.0.1:1\"}\n")
			Contains(t, addReads(s, "  "+read).Mistakes(), "assent.yaml:", want)
		})
	}
}
