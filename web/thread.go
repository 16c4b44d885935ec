package web

import (
	"fmt"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

// ask sends what the person typed to the agent as a question, and leads to it in the thread.
func (s site) ask(c echo.Context, who *auth.Session, id, question string) error {
	if refusal := s.Service.Ask(ctx(c), who.Session, id, question); refusal != nil {
		return s.finishDecision(c, who, id, question, refusal)
	}
	path := approval.RequestPath(id)
	r, err := s.Service.Peek(ctx(c), who.Person, id)
	if err == nil && len(r.Comments) > 0 {
		path += "#" + commentID(r.Comments[len(r.Comments)-1])
	}
	return seeOther(c, path)
}

func commentID(c approval.Comment) string { return fmt.Sprint("comment-", c.Entry) }

// latestComment returns the last thing that the agent added to the thread, or nil.
func latestComment(r *approval.Request) *approval.Comment {
	for _, c := range slices.Backward(r.Comments) {
		if !c.IsQuestion() {
			return &c
		}
	}
	return nil
}

// hasNewComment reports whether a request that can still be denied has a comment of the agent's that came after
// the reader's own approval and questions. Assent does not record what a person has read.
func hasNewComment(r *approval.Request, reader approval.Person) bool {
	latest := latestComment(r)
	if latest == nil || !r.State.Unclaimed() {
		return false
	}
	votedSince := func(v approval.Vote) bool { return v.Person == reader.Email && v.At.After(latest.At) }
	askedSince := func(c approval.Comment) bool { return c.By == reader.Actor() && c.Entry > latest.Entry }
	return !slices.ContainsFunc(r.Votes, votedSince) && !slices.ContainsFunc(r.Comments, askedSince)
}

// isUnanswered reports whether no answer of the agent's follows the question with that index in the thread.
func isUnanswered(r *approval.Request, question int) bool {
	return !slices.ContainsFunc(r.Comments[question:], func(c approval.Comment) bool { return !c.IsQuestion() && !c.FromNote })
}
