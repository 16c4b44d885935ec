package main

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
)

// These tests run the binary under a cap on its memory, past which it crashes. With -v they log what it took.

const mib = 1 << 20

// capped limits the private memory, in MiB, of each later command.
func (s *server) capped(limit int) *server {
	if race {
		s.t.Skip("the race detector needs many times the memory")
	}
	s.program = filepath.Join(s.dir, "capped")
	s.write("capped", fmt.Sprintf("#!/bin/sh\nulimit -d %d\nexec '%s' \"$@\"\n", limit<<10, binary))
	check(s.t, os.Chmod(s.program, 0o755))
	return s
}

func (s *server) measure(what string, do func()) {
	s.t.Helper()
	began := time.Now()
	do()
	took, peak := time.Since(began).Round(time.Millisecond), ""
	if s.process != nil {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
		peak = strings.Join(strings.Fields(regexp.MustCompile(`VmHWM:.*`).FindString(string(status))), " ")
	}
	s.t.Log(what, took, peak)
}

func toolCall(tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`, tool, arguments)
}

// fill repeats a piece in place of the *, and adds spaces, to make a text of just that size.
func fill(text, piece string, size int) string {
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
	prepares := func(s *server, n int) (last string) {
		bot := s.agent(botKey)
		for i := range n {
			last = bot.call("prepare_call_shop", post(fmt.Sprint("/", i))).text
		}
		return last
	}
	for name, c := range map[string]struct {
		limit, memory  int
		config         string
		try            func(s *server, n int) string
		works, refusal string
	}{
		"bytes in a call": {16 * mib, 1024, "", func(s *server, n int) string {
			return s.postAsOlderHost(s.t.Context(), fill(toolCall("prepare_send_email",
				`{"to": ["ada@example.com"], "subject": "Scan", "text": "Here", "attachments": [{"filename": "a", "content_base64": "*"}]}`), "QUJD", n))
		}, pending, "limit of 16 MiB"},
		"levels of nesting": {64, 256, "", func(s *server, n int) string {
			return s.agent(botKey).call("prepare_call_shop", shopJSON(nested(n-1))).text
		}, pending, "limit of 64 levels"},
		"values": {100_000, 256, "", func(s *server, n int) string {
			return s.agent(botKey).call("prepare_call_shop", shopJSON(listOf(n-4, "%d"))).text
		}, pending, "limit of 100000 values"},
		"invisible characters": {100_000, 256, "", func(s *server, n int) string {
			return s.agent(botKey).call("prepare_call_shop", shopJSON(`{"\u200b": "`+strings.Repeat("\u2028", n-1)+`"}`)).text
		}, pending, "limit of 100000 invisible"},
		"recipients": {100, 256, "", func(s *server, n int) string {
			return s.agent(botKey).call("prepare_send_email", fmt.Sprintf(`{"to": %s, "cc": %s, "bcc": %s, "subject": "All", "text": "Hello"}`,
				listOf(40, `"to%d@example.com"`), listOf(40, `"cc%d@example.com"`), listOf(n-80, `"bcc%d@example.com"`))).text
		}, pending, "limit of 100"},
		"files in a delete": {10_000, 256, "", func(s *server, n int) string {
			old := filepath.Join(s.dir, "workspace", "old")
			check(s.t, os.MkdirAll(old, 0o755))
			for there, _ := os.ReadDir(old); n > len(there); n-- {
				check(s.t, os.Link(filepath.Join(old, "..", "report.txt"), filepath.Join(old, strconv.Itoa(n))))
			}
			return s.agent(otherKey).call("check_permission", `{"action": "delete_files", "arguments": {"paths": ["old"], "recursive": true}}`).text
		}, `"allowed":true`, "limit of 10000 files"},
		"bytes of config": {mib, 256, "", func(s *server, n int) string {
			config := s.read("assent.yaml")
			s.write("large.yaml", config+fill("*", "# A comment.\n", n-len(config)))
			out, _ := s.run("check", "--config", "large.yaml")
			return out
		}, "is valid", "limit of 1 MiB"},
		"open_requests":       {5, 256, "limits: {open_requests: 5}", prepares, pending, "limit of 5 open requests (open_requests)"},
		"prepares_per_minute": {1, 256, "limits: {prepares_per_minute: 1}", prepares, pending, "limit of 1 new requests a minute (prepares_per_minute)"},
	} {
		t.Run(name, func(t *testing.T) {
			s := install(t).capped(c.memory).edit("people:", c.config+"\npeople:").edit("[send_email]", "[delete_files]").start()
			s.measure("at the limit", func() { contains(t, c.try(s, c.limit), c.works) })
			s.measure("past it", func() { contains(t, c.try(s, c.limit+1), c.refusal) })
		})
	}
}

func TestAResultIsKeptUpToOneMiBAndComesInPages(t *testing.T) {
	s := install(t).capped(256)
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Path[1:])
		for ; size > 0; size -= mib {
			if _, err := io.WriteString(w, strings.Repeat("x", min(size, mib))); err != nil {
				return
			}
		}
	}))
	defer source.Close()
	bot, approver := s.edit(s.shop.URL, source.URL).start().agent(botKey), s.person(lee)
	const wrapping = len(`{"status":200,"body":""}`)
	for size, cut := range map[int]bool{8<<10 - wrapping: false, 8<<10 - wrapping + 1: false, mib - wrapping: false, mib - wrapping + 1: true, 1024 * mib: true} {
		s.measure(fmt.Sprint("a reply of ", size, " bytes"), func() {
			r := bot.prepare("call_shop", post(fmt.Sprint("/", size)))
			approver.approve(r)
			result := (<-bot.confirmInBackground(r)).Result
			equal(t, "confirm returns at most 8 KiB", len(result) <= 8<<10, true)
			whole := bot.wholeResult(r, result)
			equal(t, "paged", whole != string(result), size+wrapping > 8<<10)
			equal(t, "at most 1 MiB is kept", len(whole) <= mib, true)
			equal(t, "marked as cut", strings.HasPrefix(whole, `{"cut":true`), cut)
			equal(t, "whole", strings.Count(whole, "x") == size, !cut)
		})
	}
}

// wholeResult follows the cursors of a result, if it has any.
func (a agent) wholeResult(r reply, result json.RawMessage) string {
	var page struct {
		Truncated bool
		Text      string
		Next      string `json:"next_cursor"`
	}
	if check(a.t, json.Unmarshal(result, &page)); !page.Truncated {
		return string(result)
	} else if page.Next == "" {
		return page.Text
	}
	return page.Text + a.wholeResult(r, a.call("get_request", fmt.Sprintf(`{"request_id": %q, "cursor": %q}`, r.ID, page.Next)).Result)
}
