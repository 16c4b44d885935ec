package tools

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/assent/assent/actions/internal/paging"
	"github.com/assent/assent/approval"
)

// editCursor starts the cursor for a page of edited arguments.
const editCursor = "e"

// describeClipping says how to get the whole values, if the request's edits have any clipped.
func describeClipping(r *approval.Request) string {
	for _, e := range r.Edits {
		if slices.ContainsFunc(e.Changes, approval.Difference.Clipped) {
			return `Long values are cut here, at "…". get_request with detail "full" has the whole new ones in edited_arguments.`
		}
	}
	return ""
}

// addEditedArguments sets the reply's edited arguments, from the start or from a cursor on.
func (a *agentServer) addEditedArguments(ctx context.Context, r *Reply, cursor string) error {
	whole, err := a.Service.EditedArguments(ctx, a.agent, r.RequestID)
	if err != nil {
		return err
	}
	offset, err := strconv.Atoi(strings.TrimPrefix(cmp.Or(cursor, "0"), editCursor))
	if cursor != "" && (err != nil || offset < 0 || offset >= len(whole)) {
		return paging.ErrCursor
	}
	r.EditedArguments, cursor = paging.Text(whole, offset, paging.Large, editCursor)
	r.offerPage(r.RequestID, cursor, "Only if you need more of the edited arguments.")
	return nil
}
