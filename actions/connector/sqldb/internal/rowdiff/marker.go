package rowdiff

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// A marker stands in a Value for something that is not kept. It is a kind and a detail between two control
// characters, which JSON always escapes, so no stored text can pass for one. Markers are part of the stored format.
const markerStart, markerEnd = "\x01", "\x02"

type markerKind byte

const (
	notMarker markerKind = 0

	// These are in trials too.
	large    markerKind = 'L' // detail: the size, a colon and a hash
	hidden   markerKind = 'h' // detail: a keyed hash
	hiddenID markerKind = 'H' // the same, for an id or a time

	// These stand for what differs from run to run.
	newID     markerKind = 'i' // detail: the id that it would be now, if that is known
	reference markerKind = 'r' // one of the run's new ids; detail: as for newID
	newUUID   markerKind = 'u'
	newTime   markerKind = 't' // detail: how long after the run it is
	newHidden markerKind = 'n'
)

func marker(kind markerKind, detail string) string {
	return markerStart + string(kind) + detail + markerEnd
}

// parseMarker returns notMarker for any text but one whole marker.
func parseMarker(text string) (_ markerKind, detail string) {
	if !strings.HasPrefix(text, markerStart) || strings.Index(text, markerEnd) != len(text)-1 {
		return notMarker, ""
	}
	return markerKind(text[1]), text[2 : len(text)-1]
}

// Large returns the Value of something that is longer than MaxValue.
func Large(size int, hash string) Value { return Value(marker(large, fmt.Sprint(size, ":", hash))) }

// HashLarge is Large for a value that has been read.
func HashLarge(data []byte) Value { return Large(len(data), fmt.Sprintf("%x", sha256.Sum256(data))) }

// HasMarker reports whether the value is more than plain JSON.
func (v Value) HasMarker() bool { return strings.Contains(string(v), markerStart) }

func (v Value) has(kind markerKind) bool {
	return strings.Contains(string(v), markerStart+string(kind))
}
