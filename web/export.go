package web

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

// exportRow is an item of the log, as it is exported.
type exportRow struct {
	Entry      int64          `json:"entry"`
	Time       time.Time      `json:"time"`
	Type       string         `json:"type"`
	Request    string         `json:"request_id,omitempty"`
	State      approval.State `json:"state,omitempty"`
	Action     string         `json:"action,omitempty"`
	Actor      string         `json:"actor"`
	User       string         `json:"user,omitempty"`
	Summary    string         `json:"summary"`
	ApprovedBy []string       `json:"approved_by,omitempty"`
	DeniedBy   string         `json:"denied_by,omitempty"`
	Reason     string         `json:"reason,omitempty"`
	Changed    time.Time      `json:"changed"`
	Digest     string         `json:"digest,omitempty"`
	Erased     bool           `json:"erased"`
	// History is not in a CSV file.
	History []exportedEvent `json:"history"`
}

// exportedEvent is one event of an exportRow's history.
type exportedEvent struct {
	Entry int64              `json:"entry"`
	Time  time.Time          `json:"time"`
	Type  approval.EventType `json:"type"`
	Actor approval.Actor     `json:"actor"`
	approval.Detail
}

func newExportRow(item approval.LogItem) exportRow {
	e := item.Event
	out := exportRow{
		Entry: e.Index, Time: e.Time, Type: string(e.Type), Action: e.Action, Actor: e.Actor.Name(), User: e.Person,
		Summary: actorText(e.Actor) + " " + eventText(e), Reason: e.Reason, Changed: e.Time, Erased: e.Erased,
	}
	if r := item.Request; r != nil {
		out.Type = "request"
		out.Request = r.ID
		out.State = r.State
		out.Action = r.Action
		out.User = r.User
		out.Summary = r.Summary
		out.ApprovedBy = approvers(r)
		out.Reason = r.Reason
		out.Changed = r.Changed
		out.Digest = r.Digest
		out.Erased = r.Erasure != 0
		if r.Denial != nil {
			out.DeniedBy = r.Denial.Person
		}
	}
	return out
}

var csvColumns = strings.Fields("entry time type request_id state action actor user summary approved_by denied_by reason changed digest erased")

// formulaPattern finds what a spreadsheet would run: at a cell's start, and after a semicolon, where some split cells.
var formulaPattern = regexp.MustCompile(`(^|;)([\pZ"]*[-=+@－＝＋＠])`)

var lineBreaks = strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ")

func (r exportRow) cells() []string {
	cells := []string{
		fmt.Sprint(r.Entry), r.Time.Format(time.RFC3339), r.Type, r.Request, string(r.State), r.Action, r.Actor, r.User, r.Summary,
		strings.Join(r.ApprovedBy, " "), r.DeniedBy, r.Reason, r.Changed.Format(time.RFC3339), r.Digest, fmt.Sprint(r.Erased),
	}
	for i, cell := range cells {
		cells[i] = formulaPattern.ReplaceAllString(visibleText(lineBreaks.Replace(cell)), "$1'$2")
	}
	return cells
}

// export streams what a filter finds. It is a POST because it is logged.
func (s site) export(c echo.Context, who *auth.Session) error {
	found, err := parseLogFilter(c)
	if err == nil {
		_, err = s.Service.Search(ctx(c), who.Person, found.Filter, 0, 1) // for its refusals
	}
	if err != nil {
		return err
	}
	format, write, contentType := field(c, "format"), s.writeCSV, "text/csv; charset=utf-8"
	if format == "jsonl" {
		write, contentType = s.writeJSONLines, "application/jsonl"
	} else if format != "csv" {
		return approval.Errorf(approval.CodeInvalidInput, "The format must be csv or jsonl.")
	}
	what, _ := url.QueryUnescape(found.link("/log")) // so that a search finds its words
	if err := s.Service.RecordExport(ctx(c), who.Session, what+" as "+format); err != nil {
		return err
	}
	setAttachmentHeaders(c, "assent-log-"+s.Now().In(found.zone).Format(time.DateOnly)+"."+format)
	c.Response().Header().Set(echo.HeaderContentType, contentType)
	if err := write(c, who.Person, found.Filter); err != nil {
		s.describeError(c, err)
		panic(http.ErrAbortHandler) // so that half a file cannot pass for the whole
	}
	return nil
}

func (s site) writeCSV(c echo.Context, p approval.Person, f approval.Filter) error {
	_, _ = io.WriteString(c.Response(), "\ufeff") // without which Excel garbles accents; the writes below fail too, if this does
	w := csv.NewWriter(c.Response())
	w.UseCRLF = true
	_ = w.Write(csvColumns)
	err := s.Service.Each(ctx(c), p, f, func(item approval.LogItem) error { return w.Write(newExportRow(item).cells()) })
	w.Flush()
	return errors.Join(err, w.Error())
}

func (s site) writeJSONLines(c echo.Context, p approval.Person, f approval.Filter) error {
	enc := json.NewEncoder(c.Response())
	enc.SetEscapeHTML(false)
	return s.Service.Each(ctx(c), p, f, func(item approval.LogItem) error {
		if item.Request != nil {
			release, err := s.Service.ReserveForPage(ctx(c), p, item.Request.ID)
			if err != nil {
				return err
			}
			defer release()
		}
		events, err := s.Service.Entries(ctx(c), p, item)
		if err != nil {
			return err
		}
		out := newExportRow(item)
		for _, e := range events {
			out.History = append(out.History, exportedEvent{e.Index, e.Time, e.Type, e.Actor, e.Detail})
		}
		return enc.Encode(out)
	})
}
