package match_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/assent/assent/approval/internal/match"
)

const ann = "ann@example.com"

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestAWholePatternIsFoundOnlyWhole(t *testing.T) {
	wrapped := regexp.MustCompile(`.{76}`).ReplaceAllString(encoded(strings.Repeat("x", 50)+" "+ann+" and more"), "$0\r\n")
	for pattern, texts := range map[string]struct{ with, without []string }{
		ann: {
			with: []string{
				ann, "ANN@Example.COM", "Write to ann@example.com.", "Ann <ann@example.com>", "'ann@example.com'", "ann@example.com's order",
				"see...ann@example.com...", "joann@example.com,ann@example.com", "@@ -1 +1 @@\n-ann@example.com\n", "_ann@example.com_",
				"ann@example.com_invoice.pdf", "ご連絡はann@example.comまで", "ユーザーann@example.com．次", "ann@example.com으로", "ａｎｎ＠ｅｘａｍｐｌｅ．ｃｏｍ",
				"✉\ufe0fann@exam\u00adple.com", "mailto:ann@example.com?subject=x", "https://x.test/u/ann%40example.com/edit", "?q=to%20ann%40example.com&a=1",
				"?q=write+to+ann%40example.com", "?next=%2Fu%3Fto%3Dann%2540example.com", `{"to": "Hi\nann\u0040example.com`, `"{\"a\":\"\\tann@example.com\"}"`,
				"&lt;ann&#64;example.com&gt;", "data:text/plain;base64," + encoded("to "+ann), wrapped, "100%ann@example.com",
				"Content-Transfer-Encoding: quoted-printable\r\n\r\nto ann@exam=\r\nple.com=2C",
			},
			without: []string{
				"", "joann@example.com", "ann@example.com.au", "ann@example.community", "ann@example.com-shop.org", "jo.ann@example.com", "jo_ann@example.com",
				"jo-ann@example.com", "jo+ann@example.com", "o'ann@example.com", "jo__ann@example.com", "zoéann@example.com", "2ann@example.com",
				"?to=jo%2Bann%40example.com", "?to=jo+ann@example.com", "mailto:jo+ann%40example.com", "ann@example.com%2Eau", "o&#39;ann@example.com",
				encoded("to jo" + ann), "ご連絡はjoann@example.comまで",
			},
		},
		"A-12": {
			with:    []string{"a-12", "Order A-12.", "(A-12)", "/orders/A-12/refund", "A-12.pdf", "注文A-12の返金", "A-120, A-12", "?q=order+A-12", "#A-12 - late"},
			without: []string{"A-120", "BA-12", "A-12b", "A-12-3", "X-A-12", "A-12.5", "A-12_old", "A-12%30", "A-12@example.com"},
		},
		"ann+tag@example.com": {with: []string{"?to=ann+tag%40example.com", "?to=ann%2Btag%40example.com"}, without: []string{ann}},
		"tom@example.com":     {with: []string{`DOMAIN\tom@example.com`}},
		"example.com":         {with: []string{"https://example.com/"}, without: []string{ann, "www.example.com"}},
		"Ann  Lee":            {with: []string{"Dear ann\n lee,", "?name=Ann+Lee"}, without: []string{"Joann Lee", "Ann Leeds", "Lee, Ann"}},
		"ΟΔΟΣ İzmir":          {with: []string{"ẞ οδος izmir"}},
		"山田":                  {with: []string{"山田さんへ"}},
		" ":                   {without: []string{"a b"}},
	} {
		for _, text := range slices.Concat(texts.with, texts.without) {
			got := match.Whole(pattern).InText(text)
			if want := slices.Contains(texts.with, text); (got.Found != "") != want || got.Unread {
				t.Errorf("%q in %q: got %+v, want a match: %v", pattern, text, got, want)
			}
		}
	}
}

func TestAResultHasTheWordsAroundTheMatchAndWhatItPassedOver(t *testing.T) {
	got := match.Whole(ann).InText("Jo.Ann@example.com, ann@example.com.au. " + strings.Repeat("é", 50) + " <Ann@Example.com>\nnow")
	if want := "…" + strings.Repeat("é", 38) + " <|Ann@Example.com|> now"; got.Before+"|"+got.Found+"|"+got.After != want {
		t.Errorf("got %+v, want %s", got, want)
	}
	if want := []string{"jo.ann@example.com", "ann@example.com.au"}; !slices.Equal(got.Longer, want) {
		t.Errorf("longer: got %q, want %q", got.Longer, want)
	}
	if got := match.Part("ANN@").InText("joann@example.com"); got.Before != "jo" || got.Found != "ann@" {
		t.Errorf("a part: got %+v", got)
	}
}

func TestAFileThatIsNotTextIsUnread(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("to;" + ann)
	if err != nil {
		t.Fatal(err)
	}
	noise := make([]byte, 1000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = zip.Write([]byte(strings.Repeat(ann+" ", 100)))
	zip.Close()
	for name, file := range map[string]struct {
		data          string
		found, unread bool
	}{
		"empty":                   {"", false, false},
		"UTF-8":                   {"\ufeff" + ann, true, false},
		"UTF-16":                  {utf16, true, false},
		"Latin-1":                 {"Zo\xeb;" + ann, true, true},
		"a neighbour, in Latin-1": {"zo\xeb" + ann, false, true},
		"a PDF in ASCII":          {"%PDF-1.4 <616e6e>", false, true},
		"plain text in a binary":  {"\x00\x01(ANN@example.com)\xff", true, true},
		"compressed":              {packed.String(), false, true},
		"a binary inside a text":  {`<img src="data:image/png;base64,` + encoded(string(noise)) + `">`, false, true},
		"a hash inside a text":    {encoded(string(noise[:32])), false, false},
	} {
		got := match.Whole(ann).InFile([]byte(file.data))
		if (got.Found != "") != file.found || got.Unread != file.unread {
			t.Errorf("%s: got %+v, want found %v and unread %v", name, got, file.found, file.unread)
		}
	}
}

func FuzzAnAddressBetweenSpacesIsAlwaysFound(f *testing.F) {
	f.Add("İẞ\xff%4", `\u00`)
	f.Fuzz(func(t *testing.T, before, after string) {
		got := match.Whole(ann).InText(before + " " + ann + " " + after)
		if got.Found == "" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestANumberInABinaryFileIsNoMatch(t *testing.T) {
	if got := match.Whole("1042").InFile([]byte("%PDF-1.4 << /Length 1042 >>")); got.Found != "" || !got.Unread {
		t.Errorf("got %+v", got)
	}
}
