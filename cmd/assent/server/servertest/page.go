package servertest

import (
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/html"

	"github.com/assent/assent/cmd/assent/internal/dom"
)

// Page is a response, after any redirects, in the browser of its Person.
type Page struct {
	Person
	Status int
	URL    *url.URL
	Header http.Header
	Source string
	Root   *html.Node
}

// Text returns the page's text, with one space for each run of white space.
func (pg Page) Text() string { return dom.Text(pg.Root) }

// Texts returns the texts of the elements with that tag, joined by |.
func (pg Page) Texts(tag string) string {
	var texts []string
	for _, n := range dom.Find(pg.Root, tag) {
		texts = append(texts, dom.Text(n))
	}
	return strings.Join(texts, "|")
}

// Is expects an HTTP status, and each of texts in the page's text. It returns the page.
func (pg Page) Is(status int, texts ...string) Page {
	pg.T.Helper()
	text := pg.Text()
	for _, want := range texts {
		if !strings.Contains(text, want) {
			pg.T.Fatalf("%.200q is missing from:\n%.3000s", want, text)
		}
	}
	if pg.Status != status {
		pg.T.Fatalf("status of %s: got %d, want %d", pg.URL.Path, pg.Status, status)
	}
	return pg
}

// Form returns what pressing a button would send, with typed fields as names and values in turn.
func (pg Page) Form(button string, typed ...string) (action string, values url.Values) {
	pg.T.Helper()
	for _, form := range dom.Find(pg.Root, "form") {
		for _, b := range dom.Find(form, "button") {
			if dom.Text(b) != button {
				continue
			}
			values = url.Values{}
			for _, field := range append(dom.Find(form, "input"), b) {
				values.Set(dom.Attr(field, "name"), dom.Attr(field, "value"))
			}
			for i := 0; i < len(typed); i += 2 {
				values.Set(typed[i], typed[i+1])
			}
			target, err := pg.URL.Parse(dom.Attr(form, "action"))
			must(pg.T, err)
			return target.String(), values
		}
	}
	pg.T.Fatalf("no button %q in: %s", button, pg.Text())
	return "", nil
}

// Press submits what Form returns.
func (pg Page) Press(button string, typed ...string) Page {
	pg.T.Helper()
	action, values := pg.Form(button, typed...)
	return pg.Send(http.MethodPost, action, values, "Origin", pg.BaseURL, "Sec-Fetch-Site", "same-origin")
}

// Follow opens the first link whose text starts with link.
func (pg Page) Follow(link string) Page {
	pg.T.Helper()
	for _, a := range dom.Find(pg.Root, "a") {
		if strings.HasPrefix(dom.Text(a), link) {
			return pg.Open(dom.Attr(a, "href"))
		}
	}
	pg.T.Fatalf("no link %q in: %s", link, pg.Text())
	return Page{}
}
