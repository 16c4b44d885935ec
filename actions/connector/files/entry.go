package files

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/assent/assent/actions"
)

type kind string

const (
	file    kind = "file"
	folder  kind = "folder"
	link    kind = "link"
	special kind = "special file" // a pipe, socket or device
)

// entry is something to delete, pinned as it was.
type entry struct {
	Path string `json:"path"`
	// Raw is the real path when that is not UTF-8, which JSON would alter. Path is then only for show.
	Raw  []byte `json:"raw_path,omitempty"`
	Kind kind   `json:"kind"`
	fingerprint
}

// fingerprint tells one version of a file from another without reading it. A program can put the modification time
// back, but not the change time. A folder's fingerprint is empty: only its content is compared.
type fingerprint struct {
	Size     int64  `json:"size,omitempty"`
	Target   string `json:"target,omitempty"`
	Inode    uint64 `json:"inode,omitempty"`
	Modified int64  `json:"modified_ns,omitempty"`
	Changed  int64  `json:"changed_ns,omitempty"`
}

// inspect returns the entry for name, without following a link.
func inspect(root *os.Root, name string) (entry, error) {
	e := entry{Path: escapeInvalidUTF8(name)}
	if e.Path != name {
		e.Raw = []byte(name)
	}
	info, err := root.Lstat(name)
	if err != nil {
		return e, err
	}
	switch mode := info.Mode(); {
	case mode.IsDir():
		e.Kind = folder
		return e, nil
	case mode.IsRegular():
		e.Kind, e.Size = file, info.Size()
	case mode&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		if err != nil {
			return e, err
		}
		e.Kind, e.Target = link, escapeInvalidUTF8(target)
	default:
		e.Kind = special
	}
	e.Modified = info.ModTime().UnixNano()
	e.Inode, e.Changed, err = identify(root, name, info)
	return e, err
}

func (e entry) name() string {
	if e.Raw != nil {
		return string(e.Raw)
	}
	return e.Path
}

// difference says how the entry has changed, or returns "".
func (e entry) difference(now entry) string {
	switch {
	case now.Kind != e.Kind:
		return "was replaced by a " + string(now.Kind)
	case now.fingerprint != e.fingerprint:
		return "was changed"
	}
	return ""
}

// counts counts entries. Whatever is not a folder counts as a file.
type counts struct {
	Files   int   `json:"files"`
	Folders int   `json:"folders"`
	Bytes   int64 `json:"bytes"`
}

func (t *counts) add(e entry) {
	if e.Kind == folder {
		t.Folders++
	} else {
		t.Files++
		t.Bytes += e.Size
	}
}

// escapeInvalidUTF8 writes the bytes of s that are not UTF-8 as \xff, and leaves all else alone.
func escapeInvalidUTF8(s string) string {
	var b strings.Builder
	for s != "" {
		r, n := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && n == 1 {
			fmt.Fprintf(&b, `\x%02x`, s[0])
		} else {
			b.WriteString(s[:n])
		}
		s = s[n:]
	}
	return b.String()
}

// quote names a path in an error.
func quote(name string) string { return `"` + actions.Clip(escapeInvalidUTF8(name), 300) + `"` }
