package email

import (
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"net/mail"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// encodedWord matches a MIME encoded word. It is looser than RFC 2047, as mail programs are.
	encodedWord = regexp.MustCompile(`(?i)=\?[^?]*\?[bq]\?`)
	// foldable matches short ASCII words with single spaces, which survive being folded into lines.
	foldable = regexp.MustCompile(`^[!-~]{1,60}( [!-~]{1,60})*$`)
)

// checkHeader refuses a value that could end its header, or that a mail program would show as
// something else. Its errors, like parseAddress's, continue a sentence that names the value.
func checkHeader(value string) error {
	for _, r := range value {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) {
			return fmt.Errorf("has a line break or control character (%U); remove it", r)
		}
	}
	if encodedWord.MatchString(value) {
		return errors.New("has a MIME encoded word (=?…?=), which mail programs would show as other text; write that text itself")
	}
	return nil
}

// encodeSubject encodes a subject for its header. Unlike mime.WordEncoder, it also encodes words too long for
// a line, and spaces that a reader would drop.
func encodeSubject(subject string) string {
	if foldable.MatchString(subject) {
		return subject
	}
	const wordBytes = 36 // so that the first word fits on the line of "Subject:"
	var words []string
	for subject != "" {
		n := min(len(subject), wordBytes)
		for n < len(subject) && !utf8.RuneStart(subject[n]) {
			n--
		}
		words = append(words, "=?utf-8?b?"+base64.StdEncoding.EncodeToString([]byte(subject[:n]))+"?=")
		subject = subject[n:]
	}
	return strings.Join(words, " ")
}

// addressHeader returns a header with one address to a line, or "" for an empty list.
func addressHeader(name string, list ...address) string {
	if len(list) == 0 {
		return ""
	}
	lines := make([]string, len(list))
	for i, a := range list {
		if isASCII(a.Name) {
			lines[i] = (*mail.Address)(&a).String()
		} else {
			// net/mail would choose the Q encoding, and leave a backslash in it that breaks the header.
			lines[i] = strings.ReplaceAll(mime.BEncoding.Encode("utf-8", a.Name), " ", "\r\n ") + " " + a.smtpPath()
		}
	}
	return name + ": " + strings.Join(lines, ",\r\n ") + "\r\n"
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
}
