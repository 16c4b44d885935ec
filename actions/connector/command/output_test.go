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
func echo(s *site, text, ending string) (result, error) {
	s.Helper()
	s.cast(command.Config{Env: map[string]string{"AUTH": "Bearer " + token, "PASSWORD": "written-out\n"}}, "echo", ending)
	return s.run(object{"stdin": text})
}

func TestLongOutputKeepsItsStartAndEnd(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	head, tail := "start"+dots(keep-5), dots(keep-3)+"END"
	for text, want := range map[string]string{
		head + tail:                          head + tail,
		head + "x" + tail:                    cut(head, 2*keep+1, tail),
		head + dots(900_000) + tail:          cut(head, 2*keep+900_000, tail),
		dots(keep-1) + "é" + dots(keep-1):    dots(keep-1) + "é" + dots(keep-1),
		dots(keep-1) + "éééé" + dots(keep-1): cut(dots(keep-1), 2*keep+6, dots(keep-1)),
	} {
		got, err := echo(s, text, "0")
		s.must(err)
		s.equal(result{Stdout: want, Stderr: want, Truncated: want != text}, got)
	}
}

func TestSecretsAreBlankedOutOfResultsAndErrors(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const want = "[secret], [secret], [secret]!"
	got, err := echo(s, "Bearer "+token+", "+token+", written-out!", "1")
	s.equal(result{ExitCode: 1, Stdout: want, Stderr: want}, got)
	s.wantError(err, approval.CodeUnknown, `"`+want+`"`)
}

func TestNoPieceOfASecretIsLeftAtACut(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, n := range []int{1, len(token) / 2, len(token) - 1} {
		text := dots(keep-n) + token + token + dots(keep-n)
		got, err := echo(s, text, "1")
		s.equal(cut(dots(keep-n), len(text), dots(keep-n)), got.Stdout)
		s.equal(approval.CodeUnknown, approval.CodeOf(err))

		// An error quotes the last 1000 bytes.
		_, err = echo(s, token+dots(1000-n), "1")
		s.wantError(err, approval.CodeUnknown, `"…`+dots(1000-n)+`"`)

		got, _ = echo(s, "key: "+token[:n], "killed")
		s.equal(result{ExitCode: -1, Stdout: "key: ", Stderr: "key: ", Truncated: true}, got)
	}
}

// The secret's last letter could begin another, and taking only that away would hide it from blanking.
func TestTrimmingOneSecretDoesNotExposeAnother(t *testing.T) {
	t.Parallel()
	s := newSite(t).cast(command.Config{Env: map[string]string{"OTHER": "next-secret"}}, "echo", "killed")
	got, _ := s.run(object{"stdin": "key: " + token})
	s.equal("key: ", got.Stdout)
}
