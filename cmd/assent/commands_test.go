package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func match(t *testing.T, pattern, text string) string {
	t.Helper()
	found := regexp.MustCompile(pattern).FindString(text)
	if found == "" {
		t.Fatalf("%s is missing from:\n%s", pattern, text)
	}
	return found
}

func TestTheFirstStartPrintsAllThatANewUserNeeds(t *testing.T) {
	t.Parallel()
	// The folder's path is too long for a socket, and needs quoting in a shell.
	s := &server{t: t, dir: filepath.Join(t.TempDir(), "Ana's "+strings.Repeat("long ", 25))}
	check(t, os.Mkdir(s.dir, 0o755))
	s.start()
	eventually(t, "the greeting ends", func() bool { return strings.Contains(s.out.String(), "request send_email") })
	greeting := s.out.String()
	s.url = match(t, `http://localhost:\d+`, greeting)
	key := match(t, `assent_\w+`, match(t, `\{"mcpServers".*`, greeting))
	lacks(t, s.read("assent.yaml")+s.log.String(), key)

	you := s.stranger()
	you.open(match(t, `http://\S+/invite/\w+`, greeting)).press("Set password and sign in", "password", password)
	var out, link buffer
	try := exec.CommandContext(t.Context(), "sh", "-c", match(t, `ASSENT_URL=.*`, greeting))
	try.Stdout, try.Stderr = &out, &link
	check(t, try.Start())
	eventually(t, "the link is printed", func() bool { return strings.Contains(link.String(), "/r/") })
	you.open(match(t, `http://\S+`, link.String())).press("Approve")
	check(t, try.Wait())
	contains(t, out.String(), `"status":"succeeded"`)
	equal(t, "mails", len(s.mails()), 1)
	s.agent(key).prepare("delete_files", `{"paths": ["logs"], "recursive": true}`)

	s.restart()
	later := strings.TrimPrefix(s.out.String(), greeting)
	lacks(t, later, key, "/invite/")
	contains(t, later, "key NAME")
	invitation, err := exec.Command("sh", "-c", match(t, `\S+ invite .*`, later)).Output()
	check(t, err)
	you.open(strings.TrimSpace(string(invitation))).is(http.StatusOK, "Set up sign-in")
}

func TestASecondServerOnTheSameDataExits(t *testing.T) {
	s := running(t)
	out, err := s.run("serve")
	equal(t, "it fails", err != nil, true)
	contains(t, out, "another Assent is already using", "assent-data")
	s.person(ana) // the first one's control socket still works
	info, err := os.Stat(filepath.Join(s.dir, "assent-data", controlSocket))
	check(t, err)
	equal(t, "the socket's mode", info.Mode().Perm(), 0o600)
}

func TestInviteNeedsNoServerAndNoSecrets(t *testing.T) {
	s := install(t)
	cmd := s.command("invite", "--config", filepath.Join(s.dir, "assent.yaml"), "Ana@Example.com")
	cmd.Dir, cmd.Env = t.TempDir(), []string{}
	link, err := cmd.Output()
	check(t, err)
	s.start().stranger().open(strings.TrimSpace(string(link))).is(http.StatusOK, "Set up sign-in")

	out, err := s.run("invite", "mallory@example.com")
	equal(t, "it fails", err != nil, true)
	contains(t, out, "mallory@example.com is not under people")
}

func TestAKeyWorksOnceItsLinesAreInTheConfig(t *testing.T) {
	s := install(t)
	out, err := s.run("key", "new-bot")
	check(t, err)
	contains(t, out, "restart")
	s.edit("agents:\n", match(t, `(?s)agents:\n.*`, out)).start()
	s.agent(match(t, `assent_\w+`, out)).prepare("send_email", aMail)
}

func TestCheckSaysWhatIsOnAndWhatIsOff(t *testing.T) {
	s := install(t)
	s.edit(s.shop.URL, "https://shop.example.com").edit("SHOP_TOKEN", "NOT_SET")
	out, err := s.run("check")
	check(t, err)
	match(t, `send_email +mail.send +other-bot, support-bot`, out)
	contains(t, out, "Connector shop is off: it can send data to shop.example.com; add egress: true", "Action call_shop is off")
	equal(t, "it makes no store", s.read("assent-data/assent.db"), "")

	bot := s.start().agent(botKey)
	equal(t, "code", bot.call("prepare_call_shop", aRefund).Error.Code, "forbidden")
	bot.prepare("send_email", aMail)
}

func TestRequestOutlastsARestartAndFailsUnlessItHappened(t *testing.T) {
	s := running(t)
	approver := s.person(ana)
	var out, link buffer
	cmd := s.command("request", "call_shop", "-")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(`{"method": "PUT", "path": "/n", "json": 9007199254740993.10}`), &out, &link
	check(t, cmd.Start())
	eventually(t, "the link is printed", func() bool { return strings.Contains(link.String(), "/r/") })
	s.kill()
	s.start()
	approver.open(match(t, `http://\S+`, link.String())).is(http.StatusOK, "9007199254740993.10").press("Approve")
	check(t, cmd.Wait())
	contains(t, s.shop.calls.String(), "PUT /n 9007199254740993.10 ")

	approver.open(s.agent(botKey).prepare("send_email", aMail).URL).press("Deny", "reason", "Not today")
	for arguments, want := range map[string]string{aMail: "Not today", `{"to":`: "not JSON", `{}`: "invalid_input"} {
		out, err := s.run("request", "send_email", arguments)
		equal(t, "it fails", err != nil, true)
		contains(t, out, want)
	}
	cmd = s.command("request", "send_email", aMail)
	cmd.Env = append(cmd.Env, "ASSENT_KEY=wrong")
	refusal, _ := cmd.CombinedOutput()
	contains(t, string(refusal), "valid agent key")
	equal(t, "mails", len(s.mails()), 0)
}

func TestVersion(t *testing.T) {
	out, err := install(t).run("version")
	check(t, err)
	match(t, `^assent \S+\n$`, out)
}
