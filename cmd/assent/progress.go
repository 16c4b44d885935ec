package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-isatty"
)

// progress counts the bytes that are written to it, and shows the count if standard error is a terminal.
type progress struct {
	out         io.Writer
	doing       string
	done, total int64
	shown       time.Time
}

// newProgress returns a progress towards total bytes, which is 0 if that is not known.
func newProgress(doing string, total int64) *progress {
	p := &progress{out: io.Discard, doing: doing, total: total}
	if isatty.IsTerminal(os.Stderr.Fd()) && (total > 0 || !isatty.IsTerminal(os.Stdout.Fd())) { // or it would mix with the output
		p.out = os.Stderr
	}
	return p
}

const progressWidth = 40

func (p *progress) Write(data []byte) (int, error) {
	p.done += int64(len(data))
	if time.Since(p.shown) >= 200*time.Millisecond {
		text := p.doing + ": " + humanize.Bytes(uint64(p.done))
		if p.total > 0 {
			text += fmt.Sprintf(" (%d%%)", 100*p.done/p.total)
		}
		fmt.Fprintf(p.out, "\r%-*s", progressWidth, text)
		p.shown = time.Now()
	}
	return len(data), nil
}

func (p *progress) end() { fmt.Fprintf(p.out, "\r%*s\r", progressWidth, "") }
