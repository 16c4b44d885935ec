package files

import (
	"fmt"
	"path"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/approval"
)

// maxName is how much of a path a summary shows.
const maxName = 80

func (d deleter) describe(in input, total counts) actions.Draft[input] {
	list := approval.Block{Kind: approval.ListBlock, Label: total.String()}
	for _, e := range in.Entries {
		list.Items = append(list.Items, e.item())
	}
	draft := actions.Draft[input]{Size: total.size(), Blocks: []approval.Block{list}, Targets: in.Paths, Input: in}
	what := describeEntries(in.Entries, total)
	if d.trash == "" {
		draft.Title, draft.Summary = "Delete permanently", "Permanently delete "+what
	} else {
		draft.Title, draft.Summary = "Move to the trash", "Move "+what+" to the trash"
	}
	return draft
}

func (e entry) item() approval.Item {
	item := approval.Item{Label: e.Path, Value: string(e.Kind)}
	switch e.Kind {
	case file:
		item.Value = formatSize(e.Size)
	case folder:
		item.Label += "/"
	case link:
		item.Value = "link to " + e.Target + " (only the link is deleted)"
	}
	if e.Raw != nil {
		item.Value += `; the name is not UTF-8, and \x marks its raw bytes`
	}
	return item
}

// describeEntries names what is deleted, for the summary.
func describeEntries(entries []entry, total counts) string {
	if len(entries) == 1 {
		e := entries[0]
		name := actions.Clip(e.Path, maxName)
		switch e.Kind {
		case file:
			return fmt.Sprintf("%s (%s)", name, formatSize(e.Size))
		case folder:
			return "the empty folder " + name
		default:
			return fmt.Sprintf("the %s %s", e.Kind, name)
		}
	}
	what := formatCount(total.Folders, "folder")
	if total.Files > 0 {
		what = fmt.Sprintf("%s (%s)", formatCount(total.Files, "file"), formatSize(total.Bytes))
	}
	if dir := commonFolder(entries); dir != "." {
		what += " in " + actions.Clip(dir, maxName)
	}
	return what
}

func commonFolder(entries []entry) string {
	dir := entries[0].Path
	for _, e := range entries {
		for dir != "." && !strings.HasPrefix(e.Path+"/", dir+"/") {
			dir = path.Dir(dir)
		}
	}
	return dir
}

func (t counts) String() string {
	switch {
	case t.Folders == 0:
		return formatCount(t.Files, "file")
	case t.Files == 0:
		return formatCount(t.Folders, "folder")
	}
	return formatCount(t.Files, "file") + " and " + formatCount(t.Folders, "folder")
}

// size returns the counts, with the files' bytes.
func (t counts) size() string {
	if t.Files == 0 {
		return t.String()
	}
	return t.String() + ", " + formatSize(t.Bytes)
}

func formatCount(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

func formatSize(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
