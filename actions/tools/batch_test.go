package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/approval"
)

func batchOf(action string, items ...string) string {
	return fmt.Sprintf(`{"action": %q, "items": [%s]}`, action, strings.Join(items, ","))
}

func mails(n int) (items []string) {
	for i := range n {
		items = append(items, mail(fmt.Sprint("Offer ", i)))
	}
	return items
}

// decideBatch denies the first items of a batch for a reason, and approves the rest.
func (f *fixture) decideBatch(id string, denied int, reason string) {
	b, _, err := f.service.PeekBatch(f.t.Context(), ana.Person, id)
	f.must(err)
	votes := map[string]approval.ItemVote{}
	for i, item := range b.Items {
		votes[item.ID] = approval.ItemVote{Approve: i >= denied, Digest: item.Digest}
	}
	_, err = f.service.DecideBatch(f.t.Context(), ana, id, votes, reason, approval.Seen{LogSize: approval.Newest})
	f.must(err)
}

func TestABatchTakesTwoCallsAndItsRepliesStayUnder2KB(t *testing.T) {
	f := newFixture(t)
	prepared := f.call("prepare_batch", batchOf("send_email", append(mails(20), mails(8)...)...))
	f.wantContains(prepared.text, `"status":"pending"`, `"result":{"total":20,"by_status":{"pending":20}}`, "/b/"+prepared.RequestID, "left out: items 21, 22, 23, 24, 25 and 3 more.")
	pending := f.call("confirm_request", fmt.Sprintf(`{"token": %q, "wait_seconds": 0}`, prepared.Token))
	f.equal(pending.Error.Code, approval.CodePending)

	f.decideBatch(prepared.RequestID, 7, strings.Repeat("理由", 1000))
	done := f.call("confirm_request", token(prepared))
	f.equal(done.Error.Code, approval.CodePartial)
	var result batchResult
	f.must(json.Unmarshal(done.Result, &result))
	f.equal(result.ByStatus, map[approval.State]int{approval.Succeeded: 13, approval.Denied: 7})
	f.equal(len(result.NotSucceeded), 5)
	for _, a := range []answer{prepared, pending, done} {
		f.wantUnder(2000, "the "+a.Status+" reply", len(a.text))
	}
	f.wantReplayed(f.call("confirm_request", token(prepared)).Reply)
	f.wantContains(f.call("get_request", fmt.Sprintf(`{"request_id": %q}`, prepared.RequestID)).text, prepared.Token, "13 succeeded, 7 denied")
	f.wantContains(f.call("list_requests", fmt.Sprintf(`{"text": %q, "status": "denied"}`, prepared.RequestID)).text, `"total":7`)
	f.equal(f.call("cancel_request", token(prepared)).Error.Code, approval.CodeRefused)
}

func TestPeoplesTextsAreWholeInABatchsReplyUntilItWouldPass2KB(t *testing.T) {
	f := newFixture(t)
	prepared := f.call("prepare_batch", batchOf("send_email", mails(20)...))
	b, _, err := f.service.PeekBatch(t.Context(), ana.Person, prepared.RequestID)
	f.must(err)
	confirm := func() string {
		return f.call("confirm_request", fmt.Sprintf(`{"token": %q, "wait_seconds": 0}`, prepared.Token)).text
	}
	reason, question := strings.Repeat("They have left. ", 12)+"Ask sales.", strings.Repeat("Is it right? ", 12)+"Which ticket?"
	f.must(f.service.Deny(t.Context(), ana, b.Items[0].ID, "", reason))
	f.must(f.service.Ask(t.Context(), ana, b.Items[10].ID, question))
	f.wantContains(confirm(), reason, question+`"`)

	for i := 1; i < 8; i++ {
		f.must(f.service.Deny(t.Context(), ana, b.Items[i].ID, "", strings.Repeat(`"`, 2000)))
		f.must(f.service.Ask(t.Context(), ana, b.Items[10+i].ID, strings.Repeat("理由", 1000)))
	}
	full := confirm()
	f.wantContains(full, question, "whole question, for items 11, 12, 13, 14, 15 and 3 more.")
	f.wantUnder(2000, "the reply", len(full))
}

func TestARefusedBatchNamesItsItemsByPositionInUnder2KB(t *testing.T) {
	f := newFixture(t)
	items := mails(1000)
	for i := 2; i < len(items); i++ {
		items[i] = fmt.Sprintf(`{"to": ["a@example.com"], "subject": "Hello", "text": "Hello", %q: 1}`, strings.Repeat("鍵", 60))
	}
	refused := f.call("prepare_batch", batchOf("send_email", items...))
	f.equal(refused.Error.Code, approval.CodeInvalidInput)
	f.wantContains(refused.text, "Refused items: 998 of 1000. Item 3: ", "Item 7: ", `"positions":[3,4,5,`, "Nothing was prepared")
	f.wantUnder(2000, "the refusal", len(refused.text))
	f.equal(f.logSize(), int64(0))
	f.wantContains(f.call("prepare_batch", batchOf("send_email", mails(1001)...)).text, "limit_exceeded", "the limit is 1000")
}

func TestABatchIsOnlyItsOwnAgentsAndOnlyOfItsActions(t *testing.T) {
	f := newFixture(t)
	prepared, other := f.call("prepare_batch", batchOf("send_email", mails(2)...)), f.as("mailer key")
	for tool, arguments := range map[string]string{
		"confirm_request": token(prepared), "cancel_request": token(prepared),
		"comment_request": fmt.Sprintf(`{"token": %q, "text": "Hello"}`, prepared.Token), "get_request": fmt.Sprintf(`{"request_id": %q}`, prepared.RequestID),
	} {
		f.equal(other.call(tool, arguments).Error.Code, approval.CodeNotFound)
	}
	f.equal(other.call("prepare_batch", batchOf("call_api", `{"method": "POST", "path": "/"}`)).Error.Code, approval.CodeForbidden)
	f.wantContains(f.call("cancel_request", token(prepared)).text, `"status":"cancelled"`, `"by_status":{"cancelled":2}`)
}

func TestPreparingABatchReportsProgress(t *testing.T) {
	f := newFixture(t)
	messages := make(chan string, 100)
	agent := f.connect("bot key", "", &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { messages <- r.Params.Message },
	})
	_, err := agent.CallTool(t.Context(), &mcp.CallToolParams{Meta: mcp.Meta{"progressToken": 1}, Name: "prepare_batch", Arguments: json.RawMessage(batchOf("send_email", mails(3)...))})
	f.must(err)
	f.equal(<-messages, "Checked 0 of 3 items.")
}
