package e2e

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestAChildGetsOnlyItsOwnEnvironmentAndEndsWithAssent(t *testing.T) {
	s, f := InstallUpstream(t, false, "")
	bot := s.Start().Agent(BotKey)
	result, _ := CallRaw(bot, "up_env", `{}`)
	Equal(t, "environment", result.Content[0].(*mcp.TextContent).Text, "API_TOKEN=[secret] FAKE_MCP="+string(f)+" GORACE=atexit_sleep_ms=0")

	Complete(bot, s.Person(Ana), "up_spawn", `{}`)
	first := f.Last(t, "starts")
	s.Restart()
	Eventually(t, "the child has ended", AwaitExit(first))
	Eventually(t, "its own child has ended", AwaitExit(f.Last(t, "grandchildren")))
}
