package wire

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/assent/assent/approval"
)

// minTokenLength is the length from which a path segment counts as a token. Shorter ones, such as "orders" or
// "2026-01", also appear in ordinary replies.
const minTokenLength = 16

var (
	// publicHeader matches the headers whose values also appear in ordinary replies. Every other header is a secret.
	publicHeader = regexp.MustCompile(`^(Accept|Accept-Charset|Accept-Language|Cache-Control|Content-Language|Content-Type|Prefer|User-Agent|.*-Version)$`)
	origin       = regexp.MustCompile(`^[^/]*//[^/]*`)
)

// HeaderSecrets lists what a server might echo of the headers, given the values that the environment supplied.
func HeaderSecrets(header http.Header, supplied []string) []string {
	var secrets []string
	for name := range header {
		if publicHeader.MatchString(name) {
			continue
		}
		value := header.Get(name)
		scheme, credential, _ := strings.Cut(value, " ")
		credential = strings.TrimSpace(credential)
		secrets = append(secrets, value, credential)
		if pair, err := base64.StdEncoding.DecodeString(credential); err == nil && strings.EqualFold(scheme, "Basic") {
			user, password, _ := strings.Cut(string(pair), ":")
			secrets = append(secrets, user, password) // some APIs take their key as the user
		}
		for _, part := range supplied {
			part = strings.TrimSpace(part)
			if strings.Contains(value, part) {
				secrets = append(secrets, part)
			}
		}
	}
	for _, cookie := range (&http.Request{Header: header}).Cookies() {
		secrets = append(secrets, cookie.Value)
	}
	return Spellings(secrets)
}

// PathSecrets lists what the environment supplied of the base URL's path, as in a webhook's URL, or returns nil.
func PathSecrets(baseURL string, supplied []string) []string {
	var secrets []string
	pathStart := len(origin.FindString(baseURL))
	for _, value := range supplied {
		start := strings.LastIndex(baseURL, value)
		if start < 0 || start+len(value) <= pathStart {
			continue
		}
		part := strings.Trim(baseURL[max(start, pathStart):start+len(value)], "/")
		decoded, _ := url.PathUnescape(part)
		secrets = append(secrets, part, decoded)
		for segment := range strings.SplitSeq(part+"/"+decoded, "/") {
			if len(segment) >= minTokenLength {
				secrets = append(secrets, segment)
			}
		}
	}
	return Spellings(secrets)
}

// Spellings returns the forms in which a server might echo the secrets.
func Spellings(secrets []string) (all []string) {
	for _, s := range secrets {
		if s != "" {
			// Text is often JSON inside a string, and output is often read line by line.
			quoted, _ := approval.Encode(s)
			all = append(all, s, url.QueryEscape(s), strings.ReplaceAll(s, "/", `\/`), string(quoted[1:len(quoted)-1]))
			for line := range strings.Lines(s) {
				all = append(all, strings.TrimSpace(line))
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
