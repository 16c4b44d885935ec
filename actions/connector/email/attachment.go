package email

import (
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"path"
	"strings"

	"github.com/assent/assent/approval"
)

const (
	maxFilename = 255
	// reservedInFilename are the characters that mail libraries and programs replace in a file name.
	reservedInFilename = `"/:<>?\|`
)

type attachment struct {
	Filename    string `json:"filename"`
	ContentType string `json:"content_type"`
	Content     string `json:"content_base64"`
}

// file decodes the attachment at index i of the arguments.
func (a attachment) file(i int) (approval.File, error) {
	field := fmt.Sprintf("attachments.%d.", i)
	if err := checkFilename(a.Filename); err != nil {
		return approval.File{}, invalid(field+"filename", err)
	}
	contentType, err := a.contentType()
	if err != nil {
		return approval.File{}, invalid(field+"content_type", err)
	}
	data, err := base64.StdEncoding.DecodeString(a.Content)
	if err != nil {
		return approval.File{}, invalid(field+"content_base64", fmt.Errorf("cannot be decoded (%w); give the file's bytes in standard base64, with padding", err))
	}
	return approval.File{Name: a.Filename, ContentType: contentType, Data: data}, nil
}

// checkFilename refuses a name that the recipient would not get as the approver saw it.
func checkFilename(name string) error {
	switch {
	case strings.ContainsAny(name, reservedInFilename):
		return fmt.Errorf("has one of the characters %s; give a plain name such as invoice.pdf", reservedInFilename)
	case name != strings.TrimSpace(name) || strings.HasSuffix(name, "."):
		return errors.New("starts with a space, or ends with a space or a dot, which mail programs drop; remove it")
	case len(name) > maxFilename:
		return fmt.Errorf("is longer than the %d bytes of UTF-8 that a file name can have; shorten it", maxFilename)
	}
	return checkHeader(name)
}

// contentType returns the checked media type, or else one guessed from the file's name.
func (a attachment) contentType() (string, error) {
	if a.ContentType == "" {
		if guess := mime.TypeByExtension(path.Ext(a.Filename)); guess != "" && !isComposite(guess) {
			return guess, nil
		}
		return "application/octet-stream", nil
	}
	if err := checkHeader(a.ContentType); err != nil {
		return "", err
	}
	mediaType, params, err := mime.ParseMediaType(a.ContentType)
	switch {
	case err != nil || !strings.Contains(mediaType, "/") || !isASCII(a.ContentType):
		return "", errors.New("is not a media type; give one such as application/pdf, or leave it out")
	case isComposite(mediaType):
		return "", errors.New("is a multipart or message type, which cannot be attached as a file; use application/octet-stream")
	case params["name"] != "" || params["filename"] != "":
		return "", errors.New("names the file a second time; remove that parameter")
	}
	return mime.FormatMediaType(mediaType, params), nil
}

// isComposite reports whether a media type is multipart or message. Such types may not be sent as base64 (RFC
// 2045), and readers open them as more of the message.
func isComposite(mediaType string) bool {
	return strings.HasPrefix(mediaType, "multipart/") || strings.HasPrefix(mediaType, "message/")
}
