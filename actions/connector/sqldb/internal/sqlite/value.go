package sqlite

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"

	"github.com/assent/assent/actions/connector/sqldb/internal/rowdiff"
)

// valueOf converts a value. Bytes that are not text are written as \x and hex digits, as PostgreSQL does.
func valueOf(v sqlite3.Value) rowdiff.Value {
	kind := v.Type()
	switch kind {
	case sqlite3.NULL:
		return rowdiff.Null
	case sqlite3.INTEGER:
		return rowdiff.Value(strconv.FormatInt(v.Int64(), 10))
	case sqlite3.FLOAT:
		return rowdiff.Number(formatFloat(v.Float()))
	}
	var data []byte
	if kind == sqlite3.TEXT {
		data = v.RawText()
	} else {
		data = v.RawBlob()
	}
	switch {
	case len(data) > rowdiff.MaxValue:
		return rowdiff.HashLarge(data)
	case kind == sqlite3.TEXT && utf8.Valid(data):
		return rowdiff.Text(string(data))
	}
	return rowdiff.Text(fmt.Sprintf(`\x%x`, data))
}

// formatFloat returns the shortest digits of a float, which always differ from an integer's.
func formatFloat(f float64) string {
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.FormatFloat(f, 'g', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
