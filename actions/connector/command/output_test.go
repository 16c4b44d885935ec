package command_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/assent/assent/actions/connector/command"
	"github.com/assent/assent/approval"
)

// keep is how much of each end of a stream a result holds.
const keep = 32 << 10

func dots(n int) string { return strings.Repeat(".", n) }

func cut(head string, size int, tail string) string {
	return fmt.Sprintf("%s\n[cut here: the output had %d bytes]\n%s", head, size, tail)
}

// echo has a program that holds secrets print text, and end as told.
func echo(h *harness, text, ending string) (result, error) {
	h.Helper()
	h.useProgram(command.Config{Env: map[string]string{"AUTH": "Bearer " + token, "PASSWORD": "written-out\n"}}, "echo", ending)
	return h.run(object{"stdin": text})
}

func TestLongOutputKeepsItsStartAndEnd(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	head, tail := "start"+dots(keep-5), dots(keep-3)+"END"
	for text, want := range map[string]string{
		head + tail:                          head + tail,
		head + "x" + tail:                    cut(head, 2*keep+1, tail),
		head + dots(900_000) + tail:          cut(head, 2*keep+900_000, tail),
		dots(keep-1) + "é" + dots(keep-1):    dots(keep-1) + "é" + dots(keep-1),
		dots(keep-1) + "éééé" + dots(keep-1): cut(dots(keep-1), 2*keep+6, dots(keep-1)),
	} {
		got, err := echo(h, text, "0")
		h.must(err)
		h.equal(result{Stdout: want, Stderr: want, Truncated: want != text}, got)
	}
}

func TestSecretsAreBlankedOutOfResultsAndErrors(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	const want = "[secret], [secret], [secret]!"
	got, err := echo(h, "Bearer "+token+", "+token+", written-out!", "1")
	h.equal(result{ExitCode: 1, Stdout: want, Stderr: want}, got)
	h.wantError(err, approval.CodeUnknown, `"`+want+`"`)
}

func TestNoPieceOfASecretIsLeftAtACut(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	for _, n := range []int{1, len(token) / 2, len(token) - 1} {
		text := dots(keep-n) + token + token + dots(keep-n)
		got, err := echo(h, text, "1")
		h.equal(cut(dots(keep-n), len(text), dots(keep-n)), got.Stdout)
		h.equal(approval.CodeUnknown, approval.CodeOf(err))

		// An error quotes the last 1000 bytes.
		_, err = echo(h, token+dots(1000-n), "1")
		h.wantError(err, approval.CodeUnknown, `"…`+dots(1000-n)+`"`)

		got, _ = echo(h, "key: "+token[:n], "killed")
		h.equal(result{ExitCode: -1, Stdout: "key: ", Stderr: "key: ", Truncated: true}, got)
	}
}

// The secret's last letter could begin another, and taking only that away would hide it from blanking.
func TestTrimmingOneSecretDoesNotExposeAnother(t *testing.T) {
	t.Parallel()
	h := newHarness(t).useProgram(command.Config{Env: map[string]string{"OTHER": "next-secret"}}, "echo", "killed")
	got, _ := h.run(object{"stdin": "key: " + token})
	h.equal("key: ", got.Stdout)
}
