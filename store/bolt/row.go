package bolt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"

	"go.etcd.io/bbolt"

	"github.com/assent/assent/approval"
)

// A row is a JSON object. bbolt keeps no checksum of a value, so a row's last field is one, of all
// that comes before it. The field is optional: earlier versions neither write nor read it.
const (
	checksumStart = `,"crc":"`
	checksumSize  = len(checksumStart + `01234567"}`)
)

func checksumField(fields []byte) []byte {
	return fmt.Appendf(nil, `%s%08x"}`, checksumStart, crc32.ChecksumIEEE(fields))
}

// putRow saves a struct that has at least one field.
func putRow(b *bbolt.Bucket, key []byte, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	fields := bytes.TrimSuffix(data, []byte("}"))
	return b.Put(key, append(fields, checksumField(fields)...))
}

func decodeRow[T any](data []byte, value *T) error {
	end := max(0, len(data)-checksumSize)
	fields, last := data[:end], data[end:]
	if bytes.HasPrefix(last, []byte(checksumStart)) && !bytes.Equal(last, checksumField(fields)) {
		return damaged("a stored %T does not match its checksum", *value)
	}
	if approval.Decode(data, value) != nil { // whose error would quote the row, and a row can hold a secret
		return damaged("a stored %T cannot be read", *value)
	}
	return nil
}

// getRow returns the row with that key, or nil if there is none.
func getRow[T any](b *bbolt.Bucket, key []byte) (*T, error) {
	data := b.Get(key)
	if data == nil {
		return nil, nil
	}
	value := new(T)
	return value, decodeRow(data, value)
}
