package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/store/bolt"
	"github.com/assent/assent/web/auth"
)

func runInvite(ctx context.Context, path configPath, address string) error {
	c, err := loadConfig(path)
	if err != nil {
		return err
	}
	how := c.signInWithoutSecrets()
	_, listed := c.People.Find(address)
	if !listed && how.Provider == nil {
		return fmt.Errorf("%s is not under people in %s; add them there, and restart the server (it has: %s)", address, path, sortedKeys(c.People))
	}
	link, err := c.invite(ctx, how, address)
	if err != nil {
		return err
	}
	fmt.Println(link)
	fmt.Fprintf(os.Stderr, "This link works once, within %.0f hours. Whoever opens it becomes %s, so send it privately.\n", auth.InvitationLife.Hours(), address)
	if !listed {
		fmt.Fprintln(os.Stderr, "They are not under people, so only their groups at the provider can give them a role.")
	}
	return nil
}

// invite writes to the store itself, or else asks the server that holds it.
func (c *config) invite(ctx context.Context, how *signIn, address string) (link string, err error) {
	invite := func(ledger approval.Ledger) (err error) {
		link, err = invitationLink(ctx, c, how.accounts(ledger), address)
		return err
	}
	if c.Database != nil {
		err = c.withDatabase(ctx, invite)
		return link, err
	}
	store, err := openStore(c.Data)
	if errors.Is(err, bolt.ErrInUse) {
		var answer strings.Builder
		err = askServer(ctx, c.Data, "invite", url.Values{"email": {address}}, &answer)
		return answer.String(), err
	} else if err != nil {
		return "", err
	}
	defer store.Close()
	err = invite(quietLedger(store))
	return link, err
}

func invitationLink(ctx context.Context, c *config, accounts *auth.Accounts, email string) (string, error) {
	code, err := accounts.Invite(ctx, email)
	return c.URL + "/invite/" + code, err
}
