package command

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// keep is how many bytes are kept from each end of a stream. Both streams then fit in a stored
// result of 1 MiB, even if JSON takes six bytes for each.
const keep = 32 << 10

// output keeps the start and the end of a stream. It takes everything, so that a program is
// neither blocked nor broken off for saying too much.
type output struct {
	head, tail []byte
	total      int64
}

func (o *output) Write(data []byte) (int, error) {
	room := min(keep-len(o.head), len(data))
	o.head, o.tail = append(o.head, data[:room]...), append(o.tail, data[room:]...)
	o.tail = o.tail[max(0, len(o.tail)-keep):]
	o.total += int64(len(data))
	return len(data), nil
}

func (o *output) dropped() int64 { return o.total - int64(len(o.head)+len(o.tail)) }

// text returns what was kept. If the stream was broken off, its end is a cut too.
func (o *output) text(s secrets, brokenOff bool) string {
	text := valid(string(o.head) + string(o.tail))
	if o.dropped() > 0 {
		text = fmt.Sprintf("%s\n[cut here: the output had %d bytes]\n%s", s.beforeCut(string(o.head)), o.total, s.afterCut(string(o.tail)))
	}
	if brokenOff {
		return s.beforeCut(text)
	}
	return text
}

func valid(text string) string { return strings.ToValidUTF8(text, string(utf8.RuneError)) }
