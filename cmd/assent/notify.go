package main

import (
	"context"

	"github.com/assent/assent/approval"
)

// notifications is how people and other systems are told.
type notifications struct{ remarks []string }

func (c *config) notifications(*signIn) (*notifications, error) { return &notifications{}, nil }

// start returns a ledger whose writes notify, and delivers until stop is called.
func (n *notifications) start(_ context.Context, ledger approval.Ledger, _ approval.Directory) (_ approval.Ledger, stop func(), err error) {
	return ledger, func() {}, nil
}
