package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// These tests run the binary under a cap on its memory, past which it crashes. With -v they log what it took.

const mib = 1 << 20

// withMemoryCap limits the private memory, in MiB, of each later command.
func withMemoryCap(s *Server, limit int) *Server {
	if race {
		s.T.Skip("the race detector needs many times the memory")
	}
	s.Program = filepath.Join(s.Dir, "capped")
	s.Write("capped", fmt.Sprintf("#!/bin/sh\nulimit -d %d\nexec '%s' \"$@\"\n", limit<<10, Binary))
	Check(s.T, os.Chmod(s.Program, 0o755))
	return s
}

func measure(s *Server, what string, do func()) {
	s.T.Helper()
	began := time.Now()
	do()
	took, peak := time.Since(began).Round(time.Millisecond), ""
	if s.Process != nil {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Process.Pid))
		peak = strings.Join(strings.Fields(regexp.MustCompile(`VmHWM:.*`).FindString(string(status))), " ")
	}
	s.T.Log(what, took, peak)
}

func toolCall(tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`, tool, arguments)
}

// padTo repeats a piece in place of the *, and adds spaces, to make a text of just that size.
func padTo(text, piece string, size int) string {
	text = strings.Replace(text, "*", strings.Repeat(piece, (size-len(text)+1)/len(piece)), 1)
	return text + strings.Repeat(" ", size-len(text))
}

func shopJSON(value string) string {
	return `{"method": "POST", "path": "/refunds", "json": ` + value + `}`
}

func nested(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }

func listOf(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return "[" + strings.Join(items, ",") + "]"
}

func TestEachLimitAdmitsItsValueAndRefusesOneMore(t *testing.T) {
	t.Parallel()
	const pending = `"status":"pending"`
	// prepares makes the last of n different requests.
	prepares := func(s *Server, n int) (last string) {
		bot := s.Agent(BotKey)
		for i := range n {
			last = bot.Call("prepare_call_shop", PostTo(fmt.Sprint("/", i))).Text
		}
		return last
	}
	for name, c := range map[string]struct {
		limit, memory  int
		config         string
		try            func(s *Server, n int) string
		works, refusal string
	}{
		"bytes in a call": {16 * mib, 1024, "", func(s *Server, n int) string {
			return s.PostAsOlderHost(s.T.Context(), padTo(toolCall("prepare_send_email",
				`{"to": ["ada@example.com"], "subject": "Scan", "text": "Here", "attachments": [{"filename": "a", "content_base64": "*"}]}`), "QUJD", n))
		}, pending, "limit of 16 MiB"},
		"levels of nesting": {64, 256, "", func(s *Server, n int) string {
			return s.Agent(BotKey).Call("prepare_call_shop", shopJSON(nested(n-1))).Text
		}, pending, "limit of 64 levels"},
		"values": {100_000, 256, "", func(s *Server, n int) string {
			return s.Agent(BotKey).Call("prepare_call_shop", shopJSON(listOf(n-4, "%d"))).Text
		}, pending, "limit of 100000 values"},
		"invisible characters": {100_000, 256, "", func(s *Server, n int) string {
			return s.Agent(BotKey).Call("prepare_call_shop", shopJSON(`{"\u200b": "`+strings.Repeat("\u2028", n-1)+`"}`)).Text
		}, pending, "limit of 100000 invisible"},
		"recipients": {100, 256, "", func(s *Server, n int) string {
			return s.Agent(BotKey).Call("prepare_send_email", fmt.Sprintf(`{"to": %s, "cc": %s, "bcc": %s, "subject": "All", "text": "Hello"}`,
				listOf(40, `"to%d@example.com"`), listOf(40, `"cc%d@example.com"`), listOf(n-80, `"bcc%d@example.com"`))).Text
		}, pending, "limit of 100"},
		"files in a delete": {10_000, 256, "", func(s *Server, n int) string {
			old := filepath.Join(s.Dir, "workspace", "old")
			Check(s.T, os.MkdirAll(old, 0o755))
			for there, _ := os.ReadDir(old); n > len(there); n-- {
				Check(s.T, os.Link(filepath.Join(old, "..", "report.txt"), filepath.Join(old, strconv.Itoa(n))))
			}
			return s.Agent(OtherKey).Call("check_permission", `{"action": "delete_files", "arguments": {"paths": ["old"], "recursive": true}}`).Text
		}, `"allowed":true`, "limit of 10000 files"},
		"bytes of config": {mib, 256, "", func(s *Server, n int) string {
			config := s.Read("assent.yaml")
			s.Write("large.yaml", config+padTo("*", "# A comment.\n", n-len(config)))
			out, _ := s.Run("check", "--config", "large.yaml")
			return out
		}, "is valid", "limit of 1 MiB"},
		"open_requests":       {5, 256, "limits: {open_requests: 5}", prepares, pending, "limit of 5 open requests (open_requests)"},
		"prepares_per_minute": {1, 256, "limits: {prepares_per_minute: 1}", prepares, pending, "limit of 1 new requests a minute (prepares_per_minute)"},
	} {
		t.Run(name, func(t *testing.T) {
			s := withMemoryCap(Install(t), c.memory).Edit("people:", c.config+"\npeople:").Edit("[send_email]", "[delete_files]").Start()
			measure(s, "at the limit", func() { Contains(t, c.try(s, c.limit), c.works) })
			measure(s, "past it", func() { Contains(t, c.try(s, c.limit+1), c.refusal) })
		})
	}
}

func TestAResultIsKeptUpToOneMiBAndComesInPages(t *testing.T) {
	s := withMemoryCap(Install(t), 256)
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Path[1:])
		for ; size > 0; size -= mib {
			if _, err := io.WriteString(w, strings.Repeat("x", min(size, mib))); err != nil {
				return
			}
		}
	}))
	defer source.Close()
	bot, approver := s.Edit(s.Shop.URL, source.URL).Start().Agent(BotKey), s.Person(Lee)
	const wrapping = len(`{"status":200,"body":""}`)
	for size, cut := range map[int]bool{8<<10 - wrapping: false, 8<<10 - wrapping + 1: false, mib - wrapping: false, mib - wrapping + 1: true, 1024 * mib: true} {
		measure(s, fmt.Sprint("a reply of ", size, " bytes"), func() {
			r := bot.Prepare("call_shop", PostTo(fmt.Sprint("/", size)))
			approver.Approve(r)
			result := (<-ConfirmInBackground(bot, r)).Result
			AtMost(t, "bytes that confirm returns", len(result), 8<<10)
			whole := wholeResult(bot, r, result)
			Equal(t, "paged", whole != string(result), size+wrapping > 8<<10)
			AtMost(t, "bytes that are kept", len(whole), mib)
			Equal(t, "marked as cut", strings.HasPrefix(whole, `{"cut":true`), cut)
			Equal(t, "whole", strings.Count(whole, "x") == size, !cut)
		})
	}
}

// wholeResult follows the cursors of a result, if it has any.
func wholeResult(a Agent, r Reply, result json.RawMessage) string {
	var page struct {
		Truncated bool
		Text      string
		Next      string `json:"next_cursor"`
	}
	if Check(a.T, json.Unmarshal(result, &page)); !page.Truncated {
		return string(result)
	} else if page.Next == "" {
		return page.Text
	}
	return page.Text + wholeResult(a, r, a.Call("get_request", fmt.Sprintf(`{"request_id": %q, "cursor": %q}`, r.RequestID, page.Next)).Result)
}
