package approval

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	fast "github.com/segmentio/encoding/json"
)

// Encode returns v as compact JSON, leaving <, > and & readable. It keeps the bytes of a
// json.RawMessage that it made itself, which digests rely on.
func Encode(v any) (json.RawMessage, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

// Decode reads JSON that Assent wrote itself, several times as fast as encoding/json.
func Decode(data []byte, v any) error { return fast.Unmarshal(data, v) }

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
