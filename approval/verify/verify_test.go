package verify_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
	"github.com/assent/assent/approval/verify"
)

var (
	refund = newRequest("a", "Refund <12.50> EUR", approval.Requirement{})
	mail   = newRequest("b", "Mail Ada", approval.Requirement{})
	// validLog has refund at 0 to 5, and mail at 6 to 11.
	validLog = buildLog(slices.Concat(refund.successfulRun(), mail.successfulRun())...)
)

func TestAnHonestLogExtendsEachOfItsCheckpoints(t *testing.T) {
	for size := 1; size <= len(validLog); size++ {
		for older := 1; older <= size; older++ {
			report, err := check(validLog[:size].export(), validLog[:older].checkpoint())
			if err != nil || report.Entries != size || report.Since != int64(older) {
				t.Fatalf("%d entries since %d: %+v, %v", size, older, report, err)
			}
		}
	}
}

func TestTamperingIsCaughtAndNamed(t *testing.T) {
	replace := func(entry int, old, replacement string) func([]string) []string {
		return func(lines []string) []string {
			lines[entry+1] = strings.Replace(lines[entry+1], old, replacement, 1)
			return lines
		}
	}
	longer := buildLog(slices.Concat(refund.successfulRun(), mail.successfulRun(), []approval.Event{{Type: approval.EventSignedIn}})...).export()
	for name, c := range map[string]struct {
		tamper     func([]string) []string
		where, why string
	}{
		"a changed entry":                {replace(7, "person:lee", "person:kim"), "entry 7,", "does not match its hash"},
		"changed content":                {replace(0, "12.50", "92.50"), "entry 0,", "content was changed"},
		"a changed salt":                 {replace(3, `"salt":"A`, `"salt":"B`), "entry 3,", "content was changed"},
		"a repeated key":                 {replace(3, `"content":`, `"content":{"state":"denied"},"content":`), "entry 3,", "not as Assent wrote it"},
		"a key in capital":               {replace(3, `"content":`, `"Content":`), "entry 3,", "not as Assent wrote it"},
		"an entry beside the checkpoint": {replace(12, `{"checkpoint"`, strings.TrimSuffix(longer[13], "}\n")+`,"checkpoint"`), "entry 12,", "not as Assent wrote it"},
		"an entry beside the header":     {replace(-1, `"}`, `",`+strings.TrimSpace(longer[13][1:])), "it does not start as", ""},
		"a key beside an entry":          {replace(3, `{"entry"`, `{"key":"x","entry"`), "entry 3,", "not as Assent wrote it"},
		"a change with its hash": {
			func(l []string) []string { l[8] = rehashed(l[8], "person:lee", "person:kim"); return l },
			"the entries are not those", "",
		},
		"removed content": {
			func(l []string) []string { l[2] = strings.Split(l[2], `,"salt"`)[0] + "}\n"; return l },
			"entry 1:", "no erasure",
		},
		"a dropped entry":        {func(l []string) []string { return slices.Delete(l, 5, 6) }, "entry 4,", "missing or was moved"},
		"a dropped last entry":   {func(l []string) []string { return slices.Delete(l, 12, 13) }, "entry 11:", "cut off"},
		"two entries swapped":    {func(l []string) []string { l[3], l[4] = l[4], l[3]; return l }, "entry 2,", "missing or was moved"},
		"a repeated entry":       {func(l []string) []string { return slices.Insert(l, 3, l[2]) }, "entry 2,", "missing or was moved"},
		"an appended entry":      {func(l []string) []string { return slices.Insert(l, 13, longer[13]) }, "entry 12:", "was added"},
		"one after the end":      {func(l []string) []string { return append(l, longer[13]) }, "entry 12,", "after the checkpoint"},
		"no checkpoint":          {func(l []string) []string { return l[:9] }, "it was cut off", "line 9"},
		"half a line":            {func(l []string) []string { return append(l[:9], l[9][:50]) }, "entry 8,", "cut off"},
		"a changed checkpoint":   {replace(12, `\n12\n`, `\n11\n`), "its checkpoint", "signature does not hold"},
		"no header":              {func(l []string) []string { return l[1:] }, "it does not start as", ""},
		"a format of the future": {replace(-1, "log/1", "log/2"), "it has the format", "assent-log/2"},
	} {
		t.Run(name, func(t *testing.T) { wantRejected(t, c.tamper(validLog.export()), "", c.where, c.why) })
	}
}

func TestOnlyAnOlderCheckpointExposesTheHolderOfTheKey(t *testing.T) {
	cut, rewritten := validLog[:6].export(), buildLog(slices.Concat(mail.successfulRun(), refund.successfulRun())...).export()
	for _, lines := range [][]string{cut, rewritten} {
		if _, err := check(lines, ""); err != nil {
			t.Fatal(err)
		}
	}
	wantRejected(t, cut, validLog.checkpoint(), "entry 6:", "older checkpoint counts 12")
	wantRejected(t, rewritten, validLog[:3].checkpoint(), "it does not extend", "first 3 entries")
	wantRejected(t, cut, must(newKey().Sign(audit.Checkpoint{})), "the older checkpoint", "not signed with the key")
}

func TestAPinnedKeyOutranksTheFilesOwn(t *testing.T) {
	other, lines := newKey(), validLog.export()
	lines[0] = text(audit.Line{Format: audit.Format, Key: other.Public})
	lines[13] = text(audit.Line{Checkpoint: must(other.Sign(audit.Checkpoint{Tree: must(audit.Head(validLog))}))})
	wantRejected(t, lines, "", "its checkpoint", "not signed with the key "+key.Public)
	if report, err := verify.File(strings.NewReader(strings.Join(lines, "")), verify.Options{}); err != nil || report.Key != other.Public {
		t.Fatal(report, err)
	}
}

func TestNoByteOfAnEntryCanChange(t *testing.T) {
	lines := validLog[:3].export()
	whole := strings.Join(lines, "")
	for i := len(lines[0]); i < len(whole)-len(lines[4]); i++ {
		if _, err := check([]string{whole[:i], string(whole[i] ^ 1), whole[i+1:]}, ""); err == nil {
			t.Fatalf("a change at the end of %q passes", whole[:i+1])
		}
	}
}

func TestReceipts(t *testing.T) {
	receipt := func() []string { return validLog.receipt("b", 6, 7, 8, 9, 10, 11) }
	report, err := check(receipt(), "")
	if got := fmt.Sprint(report.Receipt, "|", report.Summary, "|", report.State, "|", report.Steps); err != nil || got != "b|Mail Ada|succeeded|2" {
		t.Fatal(got, err)
	}
	wantRejected(t, slices.Delete(receipt(), 5, 7), "", "an entry was left out", "")
	wantRejected(t, receipt(), validLog.checkpoint(), "a receipt cannot", "")
	changed, renamed := receipt(), receipt()
	changed[2] = rehashed(changed[2], "person:lee", "person:kim")
	wantRejected(t, changed, "", "entry 7:", "proof does not lead")
	renamed[0] = strings.Replace(renamed[0], `"receipt":"b"`, `"receipt":"a"`, 1)
	wantRejected(t, renamed, "", "an entry was left out", "")
}
