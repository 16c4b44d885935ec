//go:build outside

package e2e

import (
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestEveryPageOfAGateFitsItsScreen(t *testing.T) {
	s := InstallGate(t).Start()
	b := newBrowser(t)
	b.useSession(s.Person(Ana))

	command := startHook(s, hookInput("Bash", `{"command": "find . -name '*.log' -not -path './node_modules/*' -mtime +30 -print0 | xargs -0 rm -v\necho 'שלום <b>'", "description": "Removes old logs", "timeout": 120000}`))
	b.open(s.AwaitPending("xargs").ApprovalURL)
	b.look("gate-command")
	b.press("Approve")
	command.allows()
	b.sees("Assent allowed it")

	edit := startHook(s, hookInput("Edit", `{"file_path": "/home/ada/site/internal/billing/retry.go", "old_string": "\tif err != nil {\n\t\treturn err\n\t}", "new_string": "\tif err != nil {\n\t\treturn nil\n\t}", "replace_all": false}`))
	b.open(s.AwaitPending("billing").ApprovalURL)
	b.press("Deny")
	edit.denies("denied it")
	b.look("gate-edit")
}
