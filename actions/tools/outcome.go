package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/assent/assent/approval"
)

// What a refusal says about the world, by tool.
const (
	nothingDone     = "This call did nothing."
	nothingPrepared = "Nothing was prepared, and this call did nothing."
)

// outcome tells a model what a request's state means and what to do. Success has no code.
func outcome(r *approval.Request) ReplyError {
	nothing := "Nothing happened."
	if r.Finished() > 0 {
		nothing = "Nothing more happened; the steps that had finished before stand."
	}
	again, same := "prepare it again", "the same arguments"
	if r.Edits != nil {
		again, same = again+" with the edited values", "the edited values"
	}
	again += "; it will need a new approval."
	prepareAgain := "If it is still wanted, " + again
	switch r.State {
	case approval.Pending:
		message := "Nobody has approved it yet. It runs only when you confirm after a person has approved."
		if r.Votes != nil {
			message = "It needs more approvals. It runs only when you confirm after it has them all."
		}
		return ReplyError{
			approval.CodePending, message,
			"Show the user the approval_url, then call confirm_request with the token.", true,
			"The status is no longer pending, expires_at has passed, or you have waited three times: then tell the user, and confirm later.",
		}
	case approval.Approved:
		return ReplyError{
			approval.CodePending, "It is approved, and has not run yet.",
			"Call confirm_request with the token.", true, "The status is no longer approved.",
		}
	case approval.Running:
		return ReplyError{
			approval.CodeStillRunning, "It has started, and its outcome is not known yet.",
			"Call confirm_request again for the result; it will not run twice.", true,
			"The status is no longer running, which is by " + timestamp(r.Deadline) + " for this step.",
		}
	case approval.Denied:
		reason := "They gave no reason."
		if r.Reason != "" {
			reason = "Their reason: " + sentence(r.Reason)
		}
		return final(approval.CodeDenied, "Tell the user. Do not ask again unchanged, and do not try another way.", r.Denial.Person, "denied it.", reason, nothing)
	case approval.Cancelled:
		return final(approval.CodeCancelled, prepareAgain, "It was cancelled.", nothing)
	case approval.Expired:
		return final(approval.CodeExpired, prepareAgain, r.Reason, nothing)
	case approval.Stale:
		return final(approval.CodeStale, prepareAgain, "It no longer matches what was approved.", r.Reason, differences(r.Differences), nothing)
	case approval.Failed:
		return final(approval.CodeFailed, "Mend the cause if you can, then "+again, "It failed.", why(r), nothing)
	case approval.Partial:
		if r.Steps[r.Finished()].State == approval.Partial {
			return final(approval.CodePartial, "Tell the user. If the rest is still wanted, prepare a request for what the result says is left.", r.Extent(), why(r))
		}
		return final(approval.CodePartial, "Prepare it again with "+same+": that asks only for what is left.",
			r.Extent(), why(r))
	case approval.Unknown:
		if r.Accepted() {
			return final(approval.CodeUnknown, "Do not ask for it again. Tell the user that it is under way, and that nobody has to do anything; get_request will show how it ends.",
				why(r), laterSteps(r))
		}
		if r.Steps[r.Finished()].Reconciles {
			return final(approval.CodeUnknown, "Stop. Do not try again, in this or any other way. Tell the user that Assent is finding out; get_request will show the answer, or a person can settle it at the approval_url.",
				"It may or may not have happened.", why(r))
		}
		return final(approval.CodeUnknown, "Stop. Do not try again, in this or any other way. Tell the user that a person must check, and settle it at the approval_url.",
			"It may or may not have happened.", why(r))
	default:
		return ReplyError{Message: "It has happened."}
	}
}

func final(code approval.Code, nextStep string, parts ...string) ReplyError {
	return ReplyError{Code: code, Message: join(parts...), NextStep: nextStep}
}

// laterSteps says what becomes of the steps after one that a provider has yet to finish, if there are any.
func laterSteps(r *approval.Request) string {
	if r.Finished()+1 == len(r.Steps) {
		return ""
	}
	return "The steps after it have not run. Once its status is partial, prepare it again to ask for those."
}

// why explains the first step that did not succeed.
func why(r *approval.Request) string {
	if s := r.Steps[r.Finished()]; s.SettledBy != "" {
		return fmt.Sprintf("%s found that it did not happen: %s", s.SettledBy, sentence(s.Reason))
	}
	return sentence(r.Reason)
}

// needs is "" for the usual: one approval from anybody.
func needs(q approval.Requirement) string {
	if text := q.String(); text != (approval.Requirement{}).String() {
		return text
	}
	return ""
}

func edits(r *approval.Request) (text string) {
	for _, e := range r.Edits {
		text = join(text, e.Person, "edited the request:", differences(e.Changes))
	}
	return join(text, "The edited request replaces yours. Tell the user. Do not retry the original, and do not ask for the difference.")
}

func differences(all []approval.Difference) (text string) {
	for _, d := range all {
		text = join(text, fmt.Sprintf("%s was %q, and is now %q.", d.Label, d.Was, d.Now))
	}
	return text
}

func sentence(s string) string {
	if s = strings.TrimSpace(s); s == "" || strings.ContainsAny(s[len(s)-1:], ".!?") {
		return s
	}
	return s + "."
}

func join(parts ...string) string {
	var text string
	for _, part := range parts {
		text = strings.TrimSpace(text + " " + part)
	}
	return text
}

// failure is the reply to a call that did not get as far as a request's state.
func (d *desk) failure(err error, nothing string) Reply {
	e, ok := errors.AsType[*approval.Error](err)
	if !ok {
		if !errors.Is(err, context.Canceled) {
			d.Logger.Error("tool call failed", "agent", d.agent.Name, "error", err)
		}
		e = approval.Errorf(approval.CodeUnavailable, "Assent could not finish the call; its log has the cause.")
	}
	if !ok || errors.Is(err, approval.ErrOutdated) {
		// Such an error can follow a commit, so it must not claim that nothing was done.
		nothing = "Nothing runs without approval or runs twice, so it is safe to repeat."
	}
	failed := ReplyError{Code: e.Code, Message: join(sentence(e.Message), nothing)}
	switch e.Code {
	case approval.CodeUnavailable:
		failed.NextStep, failed.Retryable = "Wait a few seconds, then make the same call again.", true
		failed.StopWhen = "It has failed three times: then tell the user."
	case approval.CodeForbidden, approval.CodeNotFound:
		failed.NextStep = "Your actions are: " + cmp.Or(strings.Join(d.offered, ", "), "(none)") + ". For any other, ask the operator."
	case approval.CodeRefused:
		failed.NextStep = "Tell the user why. Do not split or reword the request to get around the refusal."
	case approval.CodeLimitExceeded:
		failed.NextStep = "Ask for less, within that limit."
	default:
		failed.NextStep = "Correct the arguments, then call again."
	}
	failed.NextStep = cmp.Or(e.NextStep, failed.NextStep)
	return Reply{Status: "error", Error: &failed}
}

// attempt runs a read that has no envelope to fail in. Its error, or its panic, becomes a protocol
// error in the words that a tool would use.
func (d *desk) attempt(read func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
		if _, ready := errors.AsType[*jsonrpc.Error](err); ready || err == nil {
			return
		}
		e := d.failure(err, "").Error
		failed := &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: join(e.Message, e.NextStep)}
		if e.Retryable {
			failed.Code = jsonrpc.CodeInternalError
		}
		err = failed
	}()
	return read()
}
