package main

import (
	"path/filepath"
	"time"

	"github.com/assent/assent/approval"
)

// past is the service of a server that has not started, on a clock of the test's.
type past struct {
	*approval.Service
	config *config
	ledger approval.Ledger
}

func (s *server) inThePast(now func() time.Time, live func(past)) {
	c, err := loadConfig(configPath(filepath.Join(s.dir, "assent.yaml")))
	check(s.t, err)
	catalog, err := s.loadCatalog()
	check(s.t, err)
	store, err := openStore(c.Data)
	check(s.t, err)
	ledger := quietLedger(store)
	ledger.Now = now
	service := approval.NewService(approval.Config{Ledger: ledger, Actions: catalog, People: c.People, Limits: c.Limits, Expiry: c.Expiry})
	live(past{service, c, ledger})
	service.Stop()
	check(s.t, store.Close())
}

func (p past) agent(name string) approval.Agent { return p.config.Agents[name].Agent(name) }

func (p past) person(email string) approval.Session {
	return approval.Session{Person: p.config.People[email], Method: "password"}
}
