//go:build outside

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

// goFileInGuide matches a block of Go whose first line names its file.
var goFileInGuide = regexp.MustCompile("(?s)```go\n// (\\w+\\.go)\n(.*?)```")

func TestTheGuidesConnectorWorksInAnotherModule(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile(ProjectPath("docs/extending.md"))
	Check(t, err)
	module, files := t.TempDir(), goFileInGuide.FindAllSubmatch(guide, -1)
	Equal(t, "files in the guide", len(files), 3)
	for _, file := range files {
		Check(t, os.WriteFile(filepath.Join(module, string(file[1])), file[2], 0o644))
	}
	// The checkout's go.sum stands in for go mod tidy, which would use the network.
	out := shell(t, module, `
		go mod init example.com/board
		go mod edit -replace github.com/assent/assent="$1" -require github.com/assent/assent@v0.0.0
		cp "$1/go.sum" .
		GOPROXY=off go test -mod=mod -vet=off -v`, ProjectPath("."))
	Contains(t, out, "--- PASS: TestANoticeIsPublishedOnceAndOnlyAfterApproval")
}
