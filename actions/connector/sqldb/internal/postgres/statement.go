package postgres

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/assent/assent/actions/connector/sqldb/internal/engine"
)

var placeholder = regexp.MustCompile(`\$(\d+)`)

// checkAllUsed returns an error if no statement mentions the last parameter.
func checkAllUsed(s engine.Statements) error {
	highest := 0
	for _, match := range placeholder.FindAllStringSubmatch(strings.Join(s.SQL, " "), -1) {
		n, _ := strconv.Atoi(match[1])
		highest = max(highest, n)
	}
	if highest < len(s.Params) {
		return engine.WrongParams(highest, len(s.Params))
	}
	return nil
}

// prepare has the server parse one statement, which runs nothing. The server refuses a second statement in the text.
func (c *conn) prepare(sql string, params int) (*pgconn.StatementDescription, error) {
	// The server finds each parameter's type from its use, so one that only another statement uses needs a type.
	types := make([]uint32, params)
	for i := range types {
		types[i] = pgtype.TextOID
	}
	for _, match := range placeholder.FindAllStringSubmatch(sql, -1) {
		if n, _ := strconv.Atoi(match[1]); n >= 1 && n <= params {
			types[n-1] = 0
		}
	}
	described, err := c.Prepare(c.ctx, "", sql, types)
	if err == nil && len(described.ParamOIDs) != params {
		err = engine.WrongParams(len(described.ParamOIDs), params)
	}
	return described, err
}

// run runs one statement with its parameters bound, and drops any rows that it returns.
func (c *conn) run(sql string, params []json.RawMessage) error {
	described, err := c.prepare(sql, len(params))
	if err != nil {
		return err
	}
	values := make([][]byte, len(params))
	for i, param := range params {
		values[i] = encodeParam(param, described.ParamOIDs[i])
	}
	_, err = c.ExecPrepared(c.ctx, "", values, nil, nil).Close()
	return err
}

// encodeParam returns a JSON value as the text from which the server reads a value of that type, so a number keeps
// its digits. A list becomes an array, unless the parameter takes JSON or text.
func encodeParam(param json.RawMessage, oid uint32) []byte {
	var text string
	var items []json.RawMessage
	takesJSON := oid == pgtype.JSONOID || oid == pgtype.JSONBOID || oid == pgtype.TextOID || oid == pgtype.VarcharOID
	switch {
	case string(param) == "null":
		return nil
	case json.Unmarshal(param, &text) == nil:
		return append([]byte{}, text...)
	case takesJSON || json.Unmarshal(param, &items) != nil:
		return param
	}
	elements := make([]string, len(items))
	for i, item := range items {
		elements[i] = "NULL"
		if value := encodeParam(item, pgtype.TextOID); value != nil {
			elements[i] = `"` + arrayEscaper.Replace(string(value)) + `"`
		}
	}
	return []byte(arrayOf(elements))
}

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
