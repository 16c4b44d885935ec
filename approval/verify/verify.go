// Package verify checks an export of the log, or a receipt, with nothing but the file and a public key.
// It is what assent verify runs. Package audit defines the format.
//
// [File] reads each line (lines.go), checks that the checkpoint commits to the entries (inclusion.go), and
// checks that the entries record nothing that Assent promises never to do (logchecker.go, requeststate.go,
// confirms.go).
package verify

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/assent/assent/approval/audit"
)

// Options say what to trust.
type Options struct {
	// Key is the log's public key. Without one, the file's own is used, which proves only that the file agrees with itself.
	Key string
	// Since is an older signed checkpoint, which the log must extend.
	Since    string
	Passkeys Passkeys
}

// Report describes a file that passed verification.
type Report struct {
	Key string
	// Receipt is the request's id, if the file is a receipt.
	Receipt    string
	Checkpoint audit.Checkpoint
	// Since is the size of the older checkpoint.
	Since int64
	Counts
}

// File verifies an export or a receipt in one pass. Its error names the first entry that is wrong.
func File(file io.Reader, o Options) (Report, error) {
	lines := lineReader{Scanner: bufio.NewScanner(file)}
	lines.Buffer(nil, maxLine)
	header, err := lines.next()
	lines.proofs = header.Receipt != ""
	if err != nil || header.Format == "" {
		return Report{}, errors.New("it does not start as an export or a receipt does; make one with assent export, with Download the signed log on the site's log page, or on a request's page")
	}
	if header.Format != audit.Format {
		return Report{}, fmt.Errorf("it has the format %.40q, and this version of Assent reads %s", header.Format, audit.Format)
	}
	report := Report{Key: cmp.Or(o.Key, header.Key), Receipt: header.Receipt}
	inclusion, err := newInclusionChecker(&report, o.Since)
	if err != nil {
		return report, err
	}
	checker := newLogChecker(o.Passkeys, header.Receipt != "")

	line, err := lines.next()
	for ; err == nil && line.Checkpoint == ""; line, err = lines.next() {
		entry, err := line.Open()
		index := inclusion.indexOf(entry)
		if err == nil {
			err = inclusion.add(entry, line)
		}
		if err == nil {
			err = checker.add(entry, line.Content)
		}
		if err != nil {
			return report, fmt.Errorf("entry %d, on line %d: %w", index, lines.number, err)
		}
	}
	if errors.Is(err, io.EOF) {
		return report, fmt.Errorf("it was cut off: it ends after line %d, with no checkpoint", lines.number)
	}
	if err != nil {
		return report, fmt.Errorf("entry %d, on line %d: %w", inclusion.indexOf(audit.Entry{}), lines.number, err)
	}
	report.Checkpoint, err = audit.OpenCheckpoint(line.Checkpoint, report.Key)
	if err != nil {
		return report, fmt.Errorf("its checkpoint: %w", err)
	}
	if err := inclusion.match(report.Checkpoint); err != nil {
		return report, err
	}
	if _, err := lines.next(); !errors.Is(err, io.EOF) {
		return report, fmt.Errorf("entry %d, on line %d: it was added after the checkpoint", report.Checkpoint.N, lines.number)
	}
	report.Counts, err = checker.finish()
	return report, err
}
