package main

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/labstack/echo/v4"

	"github.com/assent/assent/web"
)

// The callers, in the order of the tables' columns. The request is for finance, and was prepared for kim.
var strangers = []string{"nobody", "another agent", "another user", "removed person", "ineligible approver", "auditor"}

// routeAccess has each route's HTTP status for each caller. 303 is the way to the sign-in page, or back to the request.
var routeAccess = map[string]string{
	"GET /healthz":       "200 200 200 200 200 200",
	"GET /static/:name":  "200 200 200 200 200 200",
	"GET /login":         "200 200 200 200 303 303",
	"POST /login":        "401 401 401 401 401 401",
	"GET /invite/:code":  "404 404 404 404 404 404",
	"POST /invite/:code": "404 404 404 404 404 404",
	"GET /account":       "303 303 303 303 200 200",
	"POST /logout":       "401 401 401 401 303 303",

	"POST /login/passkey/options":        "200 200 200 200 200 200",
	"POST /login/passkey":                "400 400 400 400 400 400",
	"POST /invite/:code/passkey/options": "404 404 404 404 404 404",
	"POST /invite/:code/passkey":         "404 404 404 404 404 404",
	"POST /account/passkeys/options":     "401 401 401 401 403 403",
	"POST /account/passkeys/new":         "401 401 401 401 400 400",
	"POST /account/passkeys":             "401 401 401 401 400 400",
	"POST /account/passkeys/rename":      "401 401 401 401 404 404",
	"POST /account/passkeys/remove":      "401 401 401 401 400 400",
	"POST /r/:id/passkey/options":        "401 401 401 401 403 403",
	"POST /r/:id/passkey":                "401 401 401 401 403 400",

	"POST /login/oidc":            "404 404 404 404 404 404",
	"POST /invite/:code/oidc":     "404 404 404 404 404 404",
	"POST /account/passkeys/oidc": "401 401 401 401 404 404",
	"GET /login/oidc/callback":    "404 404 404 404 404 404",
	"POST /login/oidc/callback":   "404 404 404 404 404 404",

	"GET /":                              "303 303 303 303 200 200",
	"GET /log":                           "303 303 303 303 403 200",
	"GET /review":                        "303 303 303 303 200 200",
	"POST /review":                       "401 401 401 401 403 403",
	"GET /r/:id":                         "303 303 303 303 403 200",
	"POST /r/:id":                        "401 401 401 401 403 403",
	"GET /r/:id/edit":                    "303 303 303 303 403 303",
	"POST /r/:id/edit":                   "401 401 401 401 403 403",
	"GET /r/:id/version":                 "303 303 303 303 403 200",
	"GET /r/:id/plan.json":               "303 303 303 303 403 200",
	"GET /r/:id/steps/:step/files/:n":    "303 303 303 303 403 200",
	"GET /r/:id/steps/:step/previews/:n": "303 303 303 303 403 404",

	"GET /r/:id/receipt": "303 303 303 303 403 200",

	"GET /checkpoint":        "200 200 200 200 200 200",
	"GET /checkpoint/key":    "200 200 200 200 200 200",
	"GET /log/overview":      "303 303 303 303 403 200",
	"GET /log/:index":        "303 303 303 303 403 200",
	"POST /log/export":       "401 401 401 401 403 200",
	"POST /log/:index/erase": "401 401 401 401 403 403",

	"GET /readyz":          "200 200 200 200 200 200",
	"GET /metrics":         "401 401 401 401 403 403",
	"GET /admin":           "303 303 303 303 403 403",
	"POST /admin/stop":     "401 401 401 401 403 403",
	"GET /admin/lift":      "303 303 303 303 403 403",
	"POST /admin/lift":     "401 401 401 401 403 403",
	"POST /admin/sign-out": "401 401 401 401 403 403",

	"GET /.well-known/oauth-protected-resource":     "404 404 404 404 404 404",
	"GET /.well-known/oauth-protected-resource/mcp": "404 404 404 404 404 404",
	"GET /mcp": "401 405 405 401 401 401", // its POST is in toolAccess
}

// toolAccess has each tool's arguments, and what the reply holds for another agent and for another user. People get 401.
var toolAccess = map[string][3]string{
	"confirm_request":      {`{"token": "TOKEN", "wait_seconds": 0}`, "not_found", "not_found"},
	"cancel_request":       {`{"token": "TOKEN"}`, "not_found", "not_found"},
	"get_request":          {`{"request_id": "ID", "detail": "full"}`, "not_found", "not_found"},
	"list_requests":        {`{}`, `"total":0`, `"total":0`},
	"check_permission":     {`{"action": "refund"}`, "forbidden", `"allowed":true`},
	"prepare_send_email":   {`{"to": ["a@example.com"], "subject": "a", "text": "a", "repeat_of": "ID"}`, "invalid_input", "invalid_input"},
	"prepare_refund":       {`{}`, "forbidden", "invalid_input"},
	"prepare_delete_files": {`{}`, "forbidden", "invalid_input"},
	"prepare_call_shop":    {`{}`, "forbidden", "invalid_input"},
}

// routes lists what the server would serve under a config.
func routes(t *testing.T, s *server) (all []string) {
	c, err := loadConfig(configPath(filepath.Join(s.dir, "assent.yaml")))
	check(t, err)
	accounts := c.signInWithoutSecrets().accounts(quietLedger(nil))
	for _, r := range web.NewHandler(web.Config{URL: c.url, Accounts: accounts, MCP: http.NotFoundHandler()}).(*echo.Echo).Routes() {
		if r.Method != http.MethodHead && (r.Path != "/mcp" || r.Method == http.MethodGet) {
			all = append(all, r.Method+" "+r.Path)
		}
	}
	return all
}

func TestEveryRouteAndToolAgainstEveryKindOfCaller(t *testing.T) {
	t.Parallel()
	t.Run("keys", func(t *testing.T) {
		crossCallers(t, installTeam(t), routeAccess, botKey, otherKey, botKey) // for which support-bot comes to act for ana
	})
	t.Run("access tokens", func(t *testing.T) {
		f := installTeam(t).withOAuth()
		f.edit("    actions: [send_email]", `    actions: ["*"]`).edit("  desk:\n", "  phone: {client_ids: [phone], actions: [send_email]}\n  desk:\n")
		table, owner := maps.Clone(routeAccess), f.idp.token(kim)
		for _, path := range []string{"", "/mcp"} {
			table["GET /.well-known/oauth-protected-resource"+path] = "200 200 200 200 200 200"
		}
		crossCallers(t, f.server, table, owner, f.idp.reissue(owner, jwt.MapClaims{"client_id": "phone"}), f.idp.token(ana))
	})
	t.Run("single sign-on", func(t *testing.T) {
		table := maps.Clone(routeAccess)
		maps.Copy(table, map[string]string{
			"POST /login/oidc":            "200 200 200 200 200 200",
			"POST /account/passkeys/oidc": "401 401 401 401 200 200",
			"GET /login/oidc/callback":    "200 200 200 200 200 200",
			"POST /login/oidc/callback":   "403 403 403 403 403 403",
		})
		crossCallers(t, installCompany(t).server, table, botKey, otherKey, botKey)
	})
}

// crossCallers takes the credentials of the request's owner, of another agent, and of the same agent for another user.
func crossCallers(t *testing.T, s *server, routeAccess map[string]string, owner, otherAgent, otherUser string) {
	const subject = "Confidential merger"
	s.edit("{uses: mail.send}", "{uses: mail.send, editable: [subject], rules: [{from: [finance]}]}").edit("acts_for: ana", "acts_for: kim").start()
	r := s.agent(owner).prepare("send_email", `{"to": ["ada@example.com"], "subject": "`+subject+`", "text": "Hello",
		"attachments": [{"filename": "a.txt", "content_base64": "YQ=="}]}`)
	removed, eligible := s.person(lee), s.person(kim)
	_, vote := eligible.open(r.URL).form("Approve")
	digest, version := vote.Get("digest"), eligible.open(r.URL+"/version").source
	s.edit("lee@example.com", "new@example.com").edit("acts_for: kim", "acts_for: ana").restart()

	equal(t, "routes", fmt.Sprint(slices.Sorted(maps.Keys(routeAccess))), fmt.Sprint(slices.Sorted(slices.Values(routes(t, s)))))
	equal(t, "tools", strings.Join(slices.Sorted(maps.Keys(toolAccess)), " "), strings.TrimSpace(s.agent(otherUser).tools()))

	const last = "POST /logout" // after which everybody is nobody
	inOrder := append(slices.DeleteFunc(slices.Sorted(maps.Keys(routeAccess)), func(route string) bool { return route == last }), last)
	fill := strings.NewReplacer(":id", r.ID, ":name", "style.css", ":index", "1", ":code", "guess", ":step", "1", ":n", "1", "TOKEN", r.Token, "ID", r.ID)
	for column, caller := range []person{s.stranger(), s.stranger(), s.stranger(), removed, s.person(joe), s.person(raj)} {
		who, key := strangers[column], map[int]string{1: otherAgent, 2: otherUser}[column]
		caller.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		if key != "" {
			caller.client.Transport = bearer(key)
		}
		for _, route := range inOrder {
			statuses := routeAccess[route]
			method, path, _ := strings.Cut(route, " ")
			decisions := map[string][]string{"POST /r/:id": {"deny", "happened"}, "POST /review": {"deny"}}[route]
			for _, decision := range append(decisions, "approve") {
				got := caller.send(method, fill.Replace(path), url.Values{
					"decision": {decision}, "reason": {"Sure"}, "digest": {digest}, "pick": {r.ID + ":" + digest}, "arg.subject": {"Other"}, "email": {who}, "format": {"jsonl"},
				})
				if want := strings.Fields(statuses)[column]; fmt.Sprint(got.status) != want {
					t.Errorf("%s for %s: got %d, want %s", route, who, got.status, want)
				}
				if route == "POST /r/:id/passkey/options" && who == "ineligible approver" {
					contains(t, got.source, "a group that you are not in") // and not for want of a passkey
				}
				if lacks(t, got.source, r.Token); who != "auditor" {
					lacks(t, got.source, subject)
				}
			}
		}
		for tool, row := range toolAccess {
			if key != "" {
				got := s.agent(key).call(tool, fill.Replace(row[0])).text
				contains(t, got, row[column])
				lacks(t, got, subject, r.Token)
				continue
			}
			call := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`, tool, fill.Replace(row[0]))
			resp, err := caller.client.Post(s.url+"/mcp", "application/json", strings.NewReader(call))
			check(t, err)
			resp.Body.Close()
			equal(t, tool+" for "+who, resp.StatusCode, http.StatusUnauthorized)
		}
	}
	equal(t, "the request's version", eligible.open(r.URL+"/version").source, version)
	eligible.send(http.MethodPost, r.URL, vote).is(http.StatusOK, "Approved by") // so the form was a good one
}
