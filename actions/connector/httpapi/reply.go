package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxReply = 1 << 20
	// maxDepth keeps a reply from nesting so deeply that the record which holds it cannot be read back.
	maxDepth = 64
)

type reply struct {
	Status int `json:"status"`
	// Body is a json.RawMessage if the reply is JSON, and otherwise a string.
	Body any `json:"body"`
	// Truncated says that Body is only the start, because the reply was too long or broke off.
	Truncated bool `json:"truncated,omitempty"`
}

// readReply cannot fail: the status alone says what happened.
func readReply(resp *http.Response, secrets []string) *reply {
	r := &reply{Status: resp.StatusCode, Body: ""}
	if r.Status == http.StatusSwitchingProtocols {
		return r // its body is the bare connection, which no timeout covers
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxReply+1))
	switch {
	case err != nil || len(data) > maxReply:
		r.Body, r.Truncated = trimSecret(string(data[:min(len(data), maxReply)]), secrets), true
	// Many servers leave JSON unlabelled, but a plain text of 42 is not a number.
	case (isJSON(resp.Header) || bytes.ContainsAny(data, "{[")) && wellFormed(data):
		r.Body = json.RawMessage(data)
	default:
		r.Body = string(data)
	}
	return r
}

func isJSON(header http.Header) bool {
	media, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return media == jsonType || strings.HasSuffix(media, "+json")
}

// wellFormed reports whether data is one JSON value that decodes without loss.
func wellFormed(data []byte) bool {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data))
	for dec.StackDepth() <= maxDepth {
		if _, err := dec.ReadToken(); err != nil {
			return errors.Is(err, io.EOF) && json.Valid(data)
		}
	}
	return false
}

// trimSecret drops the start of a secret from the end of a cut text, where redaction would miss it.
func trimSecret(text string, secrets []string) string {
	drop := 0
	for _, secret := range secrets {
		for n := len(secret); n > drop; n-- {
			if strings.HasSuffix(text, secret[:n]) {
				drop = n
			}
		}
	}
	return text[:len(text)-drop]
}
