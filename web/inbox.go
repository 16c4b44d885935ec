package web

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

const pageSize, recentSize = 50, 10

// filter narrows the inbox, and lives in its address.
type filter struct{ Action, Agent string }

func parseInboxFilter(c echo.Context) filter {
	return filter{c.QueryParam("action"), c.QueryParam("agent")}
}

func (f filter) query(state approval.State) approval.Query {
	return approval.Query{State: state, Action: f.Action, Agent: f.Agent}
}

// link returns a path with the filter, and with more parameters as names and values in turn.
func (f filter) link(path string, more ...string) string {
	values := url.Values{}
	for pair := range slices.Chunk(append(more, "action", f.Action, "agent", f.Agent), 2) {
		if pair[1] != "" {
			values.Add(pair[0], pair[1])
		}
	}
	return strings.TrimSuffix(path+"?"+values.Encode(), "?")
}

// inbox is the data of the inbox page.
type inbox struct {
	filter
	Actions, Agents            []string
	Unknown, Pending, Accepted approval.Page
	Recent                     []*approval.Request
}

// version returns a hash of what the inbox lists, so that an open page is redrawn only when that changes.
func (in inbox) version(f frame) string {
	h := sha256.New()
	fmt.Fprint(h, f.Who.Email, in.Unknown.Total, in.Pending.Total, in.Accepted.Total, f.Waiting, f.Stops, f.Now.Unix()/60)
	for _, r := range slices.Concat(in.Unknown.Requests, in.Pending.Requests, in.Accepted.Requests, in.Recent) {
		fmt.Fprint(h, r.ID, len(r.Entries))
	}
	return fmt.Sprintf("%.8x", h.Sum(nil))
}

func (s site) showInbox(c echo.Context, who *auth.Session) error {
	in := inbox{filter: parseInboxFilter(c)}
	// Each section is paged by a parameter of its own.
	section := func(parameter string, q approval.Query) (approval.Page, error) {
		from, err := cursor(c, parameter)
		if err != nil {
			return approval.Page{}, err
		}
		return s.Service.Browse(ctx(c), who.Person, q, from, pageSize)
	}
	var err error
	in.Unknown, err = section("unknown", in.query(approval.Unknown))
	if err != nil {
		return err
	}
	in.Pending, err = section("pending", in.query(approval.Pending))
	if err != nil {
		return err
	}
	accepted := in.query(approval.Unknown)
	accepted.Accepted = true
	in.Accepted, err = section("accepted", accepted)
	if err != nil {
		return err
	}
	in.Recent, err = s.Service.Recent(ctx(c), who.Person, in.query(""), recentSize)
	if err != nil {
		return err
	}
	in.Actions, in.Agents, err = s.Service.Askers(ctx(c), who.Person)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, inboxPage(s.frame(c, who), in))
}
