package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"

	"github.com/assent/assent/store/bolt"
	"github.com/assent/assent/web/auth"
)

type inviteCommand struct {
	Email string `arg:"" help:"The person's address, as under people in the config or at the sign-in provider."`
}

func (cmd inviteCommand) Run(ctx context.Context, path configPath) error {
	c, err := loadConfig(path)
	if err != nil {
		return err
	}
	how := c.signInWithoutSecrets()
	_, listed := c.People.Find(cmd.Email)
	if !listed && how.Provider == nil {
		return fmt.Errorf("%s is not under people in %s; add them there, and restart the server (it has: %s)", cmd.Email, path, sortedKeys(c.People))
	}
	var link string
	switch store, openErr := openStore(c.Data); {
	case errors.Is(openErr, bolt.ErrInUse):
		var answer strings.Builder
		err = askServer(ctx, c.Data, "invite", url.Values{"email": {cmd.Email}}, &answer)
		link = answer.String()
	case openErr != nil:
		err = openErr
	default:
		defer store.Close()
		link, err = invitationLink(ctx, c, how.accounts(newLedger(store, slog.New(slog.DiscardHandler))), cmd.Email)
	}
	if err != nil {
		return err
	}
	fmt.Println(link)
	fmt.Fprintf(os.Stderr, "This link works once, within %.0f hours. Whoever opens it becomes %s, so send it privately.\n", auth.InvitationLife.Hours(), cmd.Email)
	if !listed {
		fmt.Fprintln(os.Stderr, "They are not under people, so only their groups at the provider can give them a role.")
	}
	return nil
}

func invitationLink(ctx context.Context, c *config, accounts *auth.Accounts, email string) (string, error) {
	code, err := accounts.Invite(ctx, email)
	return c.URL + "/invite/" + code, err
}
