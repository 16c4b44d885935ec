package postgres

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/assent/assent/migrations"
	"github.com/assent/assent/store/internal/batch"
)

const (
	// reachTimeout is how long a call waits for a database that does not answer at all.
	reachTimeout = 5 * time.Second
	// statementTimeout leaves room for a search that reads every text.
	statementTimeout = 30 * time.Second
	// stallTimeout is how long a replica may hold the head's lock and do nothing.
	stallTimeout = 5 * time.Second
	// lockTimeout is how long a writer waits for that lock before it looks at who has it.
	lockTimeout = 2 * time.Second

	defaultReaders = 8
)

// Address says where a database is. It cannot be printed, since it can hold a password.
type Address struct{ config func() *pgxpool.Config }

// In any other URL, a part of the password could be taken for the host, which errors name.
var plainURL = regexp.MustCompile(`^postgres(ql)?://([^@/?#]*@)?[^@]*$`)

// ParseAddress reads a connection URL, and contacts nothing. Its error never quotes the URL.
func ParseAddress(url string) (Address, error) {
	c, err := pgxpool.ParseConfig(url)
	if err != nil || !plainURL.MatchString(url) {
		return Address{}, errors.New("expected a URL such as postgres://assent:PASSWORD@db.example.com/assent?sslmode=verify-full, " +
			"with any @ / ? # or % in the password percent-encoded, valid parameters, and readable files where they name any")
	}
	if !strings.Contains(url, "pool_max_conns=") {
		c.MaxConns = defaultReaders
	}
	conn := c.ConnConfig
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = reachTimeout
	}
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "assent"
	}
	// A standby would show the past.
	conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	c.PingTimeout = reachTimeout / 2
	return Address{c.Copy}, nil
}

// session returns what a new connection sets, whatever the server's defaults are. Every query has
// an index, and must not keep a plan that was made while its table was small.
func session(idle time.Duration) func(context.Context, *pgx.Conn) error {
	return func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, reachTimeout)
		defer cancel()
		_, err := conn.Exec(ctx, fmt.Sprintf(`
			SET idle_in_transaction_session_timeout = %d; SET lock_timeout = %d; SET statement_timeout = %d; SET tcp_user_timeout = %[3]d;
			SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; SET jit = off; SET plan_cache_mode = force_generic_plan;
			SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') <> 'remote_apply'`,
			idle.Milliseconds(), lockTimeout.Milliseconds(), statementTimeout.Milliseconds()))
		return err
	}
}

// Mode says what Open does about tables that are missing or older.
type Mode bool

const (
	// Upgrade creates or upgrades them, which stops the replicas of an older version.
	Upgrade Mode = true
	// AsItIs refuses them.
	AsItIs Mode = false
)

// Open connects. In seenFile it keeps how far it has
// seen the log, by which it notices a database that has gone back in time.
func Open(ctx context.Context, a Address, seenFile string, mode Mode) (_ *Store, err error) {
	s := &Store{address: a}
	if s.seen, err = readSeen(seenFile); err != nil {
		return nil, err
	}
	db := stdlib.OpenDB(*a.config().ConnConfig)
	defer db.Close()
	if s.format, err = migrations.Postgres(ctx, db, mode == Upgrade); err != nil {
		return nil, fmt.Errorf("cannot open the database: %w", err)
	}
	// The writer has its own connection, so that no crowd of readers keeps a result from being saved.
	readers, writer := a.config(), a.config()
	readers.AfterConnect = session(statementTimeout)
	writer.AfterConnect, writer.MaxConns, writer.MinConns, writer.MinIdleConns = session(stallTimeout), 1, 0, 0
	if s.readers, err = pgxpool.NewWithConfig(ctx, readers); err != nil {
		return nil, err
	}
	if s.writer, err = pgxpool.NewWithConfig(ctx, writer); err != nil {
		s.readers.Close()
		return nil, err
	}
	s.queue = batch.Start(s.write)
	return s, nil
}
