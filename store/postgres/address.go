package postgres

import (
	"errors"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Address is a parsed connection URL. It cannot be printed, since it can hold a password.
type Address struct{ config func() *pgxpool.Config }

// plainURL matches the URLs that are accepted. In any other, a part of the password could be taken
// for the host, which errors name.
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
		conn.ConnectTimeout = responseTimeout
	}
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "assent"
	}
	// A standby would show the past.
	conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	c.PingTimeout = responseTimeout / 2
	return Address{c.Copy}, nil
}
