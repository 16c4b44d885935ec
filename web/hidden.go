package web

import (
	"html"
	"slices"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/legible"
	"github.com/assent/assent/web/internal/jsonview"
)

// hidesCharacters reports whether the request page marks a character, outside the records that it folds.
func hidesCharacters(d approval.Dossier) bool {
	inText := func(text string) bool { return legible.HasHidden(text, true) }
	inRow := func(i approval.Item) bool {
		return legible.HasHidden(i.Label, false) || legible.HasHidden(i.Value, false)
	}
	inFile := func(f approval.File) bool { return legible.HasHidden(f.Name, false) }
	inBlock := func(b approval.Block) bool {
		if legible.HasHidden(b.Label, false) {
			return true
		}
		switch b.Kind {
		case approval.FactsBlock:
			return jsonview.Value{Fields: factFields(b.Items)}.HasHidden()
		case approval.JSONBlock:
			return jsonview.Parse([]byte(b.Text), b.Labels).HasHidden()
		case approval.TableBlock:
			return blockTable(b).HasHidden()
		case approval.HTMLBlock:
			return inText(html.UnescapeString(b.Text))
		default:
			return inText(b.Text) || slices.ContainsFunc(b.Items, inRow)
		}
	}
	inLookup := func(l approval.Lookup) bool {
		return viewLookup(l).Lead.HasHidden() || slices.ContainsFunc(l.Diffs, inBlock)
	}
	inStep := func(s approval.PlanStep) bool {
		return slices.ContainsFunc(s.Files, inFile) || slices.ContainsFunc(shownBlocks(s), inBlock)
	}
	inComment := func(c approval.Comment) bool { return inText(c.Text) }
	return legible.HasHidden(d.Plan.Summary, false) || inText(d.Note) || slices.ContainsFunc(d.Comments, inComment) ||
		slices.ContainsFunc(d.Plan.Lookups, inLookup) || slices.ContainsFunc(d.Plan.Steps, inStep)
}
