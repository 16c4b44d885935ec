package command_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

// The test binary is also the program that the connector runs, in the role that its arguments name.
const asProgram = "as-program"

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == asProgram {
		os.Exit(runRole(os.Args[2], os.Args[3:]))
	}
	m.Run()
}

// invocation is what a program was given.
type invocation struct {
	Args, Env  []string
	Dir, Stdin string
}

func runRole(role string, args []string) (exitCode int) {
	input, _ := io.ReadAll(os.Stdin)
	switch role {
	case "look": // writes its view to a file, where nothing is blanked out
		dir, _ := os.Getwd()
		data, _ := json.Marshal(invocation{args, os.Environ(), dir, string(input)})
		_ = os.WriteFile(args[0], data, 0o600)
	case "echo": // copies its input to both streams, and then ends as told
		fmt.Print(string(input))
		fmt.Fprint(os.Stderr, string(input))
		return exitAs(args[0])
	case "parent": // starts a child, waits until that has called the test, and then ends as told
		child := exec.Command(os.Args[0], asProgram, "child", args[0])
		child.Stderr = os.Stderr
		called, _ := child.StdoutPipe()
		if child.Start() != nil {
			return 99
		}
		_, _ = io.ReadAll(called)
		return exitAs(args[1])
	case "child": // calls the test, and echoes it until it hangs up
		conn, err := net.Dial("tcp", args[0])
		if err != nil {
			return 99
		}
		_ = os.Stdout.Close()
		_, _ = io.Copy(conn, conn)
	}
	return 0
}

// exitAs takes an exit code, "killed" or "never".
func exitAs(how string) int {
	if code, err := strconv.Atoi(how); err == nil {
		return code
	}
	self, _ := os.FindProcess(os.Getpid())
	if how == "killed" {
		_ = self.Kill()
	}
	time.Sleep(2 * signalTimeout) // not for ever, so that a failing test leaves nothing behind
	return 99
}
