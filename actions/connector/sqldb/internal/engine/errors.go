package engine

import (
	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
)

// These errors are the same for every kind of database.
var (
	ErrTooSlow = approval.Errorf(approval.CodeLimitExceeded, "The database took longer than the connector allows.").
			Then("Ask for fewer rows, or select them by an indexed column.")
	ErrTooLarge = approval.Errorf(approval.CodeLimitExceeded, "It needs a row of more than 16 MiB, or too much memory.").
			Then("Leave out the large values.")
	ErrOneStatement = approval.Errorf(approval.CodeInvalidInput, "The SQL has more than one statement.").
			Then("Give one statement, with its values in params.")
	ErrReceipts = Refusef("It uses the table %s, which is Assent's own.", ReceiptsTable)
	// ErrSettled is for a commit that comes after Settle has found that there was none.
	ErrSettled = approval.Errorf(approval.CodeRefused, "The step has been settled already.")
	// ErrNoReceipts is for Settle. The table is made before a step starts, so somebody has removed it since.
	ErrNoReceipts = approval.Errorf(approval.CodeUnknown, "The table %s is gone, so nothing says whether it was committed.", ReceiptsTable)
)

// TooManyRows returns the error for a statement that touches more rows than max_rows.
func TooManyRows(limit int) error {
	return approval.Errorf(approval.CodeLimitExceeded, "It would touch more than %d rows, cascades and triggers included, which is the limit (max_rows).", limit).
		Then("Check that the condition picks only the rows that you mean. If it does, tell the user.")
}

// Refusef returns the error for something that Assent does not let a statement do.
func Refusef(format string, args ...any) *approval.Error {
	return approval.Errorf(approval.CodeRefused, format, args...).Then("Write it without that if you can, and otherwise tell the user.")
}

// Rejected returns the error for a statement that the database rejects, in the database's words.
func Rejected(message string) error {
	return approval.Errorf(approval.CodeInvalidInput, "The database rejects it: %s", actions.Clip(message, 1000))
}

// WrongParams returns the error for parameters that the statements do not use up, or that they lack.
func WrongParams(used, given int) error {
	return approval.Errorf(approval.CodeInvalidInput, "The SQL takes %d parameters ($1, $2 and so on), and params has %d.", used, given)
}

// Unavailable returns the error for a database that cannot be used just now.
func Unavailable(cause any) error {
	return approval.Errorf(approval.CodeUnavailable, "The database is busy or out of reach: %.500v", cause)
}

// CommitInDoubt returns the error for a commit that may or may not have landed.
func CommitInDoubt(cause any) error {
	return approval.Errorf(approval.CodeUnknown, "The database did not confirm the commit: %.500v", cause)
}
