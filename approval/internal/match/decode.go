package match

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"html"
	"io"
	"iter"
	"mime/quotedprintable"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxDepth is how many encodings, one inside another, are undone.
	maxDepth = 6
	// minBase64 is the shortest run of characters that is tried as base64.
	minBase64 = 16
	// minFile is the fewest bytes of binary data in a text that count as a file. Hashes and keys are shorter.
	minFile = 512
	// minWrappedLine is the shortest line after which base64 goes on in the next.
	minWrappedLine = 60
)

// InText looks in a text, and in what the text encodes: the escapes of links, forms, JSON, HTML and mail, and base64.
func (p Pattern) InText(text string) Result { return p.inText(text, 0) }

// InFile looks in a file as InText does. A file that is not Unicode text is Unread, whatever is found in it.
func (p Pattern) InFile(data []byte) Result { return p.inFile(data, 0) }

func (p Pattern) inText(text string, depth int) Result {
	if depth == maxDepth {
		r := p.find(text)
		r.Unread = true
		return r
	}
	if unescaped := p.unescape(text); unescaped != text {
		r := p.inText(unescaped, depth+1)
		// What looked like an escape may have been none, as in DOMAIN\tom@example.com.
		if r.Found == "" && r.Longer == nil {
			r.add(p.find(text))
		}
		return r
	}
	r := p.find(text)
	for run := range base64Runs(text) {
		if r.Found != "" {
			break
		}
		data := decodeBase64(run)
		if len(data) >= minFile || utf8.Valid(data) && isText(data) {
			r.add(p.inFile(data, depth+1))
		}
	}
	return r
}

func (p Pattern) inFile(data []byte, depth int) Result {
	if utf16, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		data = utf16
	}
	if utf8.Valid(data) && isText(data) {
		return p.inText(string(data), depth)
	}
	// Some binary formats hold plain text. An address there is no accident, as a short id could be.
	var r Result
	if isText(data) || p.address && bytes.Contains(bytes.ToLower(data), []byte(p.text)) {
		latin, _ := charmap.Windows1252.NewDecoder().Bytes(data) // it cannot fail, and ASCII is the same in most encodings
		r = p.inText(string(latin), depth)
	}
	r.Unread = true
	return r
}

func isText(data []byte) bool {
	return bytes.IndexByte(data, 0) < 0 && strings.HasPrefix(http.DetectContentType(data), "text/")
}

var (
	formValue     = regexp.MustCompile(`=[^\s&"]+`)
	percentEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)
	jsonEscape    = regexp.MustCompile(`\\(?:["\\/nrt]|u[[:xdigit:]]{4}(?:\\u[[:xdigit:]]{4})*)`)
)

// unescape undoes one level of each kind of escape. It needs no valid JSON or URL, since a stored one may be cut short.
func (p Pattern) unescape(text string) string {
	if strings.Contains(text, "quoted-printable") {
		if plain, err := io.ReadAll(quotedprintable.NewReader(strings.NewReader(text))); err == nil {
			text = string(plain)
		}
	}
	if strings.Contains(text, "+") && !strings.Contains(p.text, "+") {
		text = formValue.ReplaceAllStringFunc(text, func(value string) string {
			if strings.Contains(value, "@") { // a form would have escaped that too
				return value
			}
			return strings.ReplaceAll(value, "+", " ")
		})
	}
	if strings.Contains(text, "%") {
		text = percentEscape.ReplaceAllStringFunc(text, func(escape string) string {
			plain, _ := url.PathUnescape(escape) // the expression matches only valid ones
			return plain
		})
	}
	if strings.Contains(text, `\`) {
		text = jsonEscape.ReplaceAllStringFunc(text, func(escape string) (plain string) {
			_ = json.Unmarshal([]byte(`"`+escape+`"`), &plain) // as above
			return plain
		})
	}
	return html.UnescapeString(text)
}

// base64Runs yields each run of characters that could be base64, in either alphabet, with its line breaks.
func base64Runs(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, lineStart := 0, 0
		for i := 0; i <= len(text); i++ {
			var c byte
			if i < len(text) {
				c = text[i]
			}
			switch {
			case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == '+', c == '/', c == '-', c == '_':
			case c == '\r' && i-lineStart >= minWrappedLine:
			case c == '\n' && i-lineStart >= minWrappedLine:
				lineStart = i + 1
			default:
				if i-start >= minBase64 && !yield(text[start:i]) {
					return
				}
				start, lineStart = i+1, i+1
			}
		}
	}
}

// decodeBase64 returns as much of a run as can be decoded.
func decodeBase64(run string) []byte {
	alphabet := base64.RawStdEncoding
	if strings.ContainsAny(run, "-_") {
		alphabet = base64.RawURLEncoding
	}
	data, _ := alphabet.DecodeString(run)
	return data
}
