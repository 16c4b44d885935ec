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
	Email string `arg:"" help:"The person's address, as under people in the config."`
}

func (cmd inviteCommand) Run(ctx context.Context, path configPath) error {
	c, err := loadConfig(path)
	if err != nil {
		return err
	}
	if _, ok := c.People.Find(cmd.Email); !ok {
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
		link, err = invitationLink(ctx, c, auth.New(newLedger(store, slog.New(slog.DiscardHandler)), c.People), cmd.Email)
	}
	if err != nil {
		return err
	}
	fmt.Println(link)
	fmt.Fprintf(os.Stderr, "This link works once, within %.0f hours. Whoever opens it becomes %s, so send it privately.\n", auth.InvitationLife.Hours(), cmd.Email)
	return nil
}

func invitationLink(ctx context.Context, c *config, accounts *auth.Accounts, email string) (string, error) {
	code, err := accounts.Invite(ctx, email)
	return c.URL + "/invite/" + code, err
}
