package approval

import (
	"bytes"
	"encoding/json"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const (
	// maxSearchText is how much of one entry a search looks in.
	maxSearchText = 16 << 10
	// maxWord leaves out what nobody would type, such as an attachment's base64.
	maxWord = 300
)

// searchWords splits text into words that compare without letter case or differences of encoding.
func searchWords(text string) []string {
	return strings.Fields(strings.ToLower(norm.NFKC.String(text)))
}

// searchText returns the different words of an entry, the most telling first. It leaves out
// hashes, in which any short number can turn up.
func searchText(e Event) string {
	if e.Erased || e.Type == EventErased {
		return ""
	}
	w := wordList{seen: map[string]bool{}}
	if e.Actor != Server && e.Type != EventStepStarted {
		w.add(e.Actor.Name())
	}
	var plan Plan
	if Decode(e.Plan, &plan) == nil {
		w.add(e.Request[:min(len(e.Request), 8)], plan.Summary, plan.Action)
		w.add(plan.Targets...)
	}
	w.add(e.Person, e.Agent, e.Action, e.Reason, e.Note)
	for _, d := range e.Differences {
		w.add(d.Label, d.Was, d.Now)
	}
	w.addValues(plan.Arguments, e.Arguments, e.Result)
	for _, l := range plan.Lookups {
		w.addItems(l.Facts)
	}
	for _, step := range plan.Steps {
		for _, b := range step.Blocks {
			w.addItems(b.Items)
			if b.Kind != CodeBlock {
				w.add(b.Text)
			}
		}
	}
	return w.String()
}

type wordList struct {
	strings.Builder
	seen map[string]bool
}

func (w *wordList) full() bool { return w.Len() >= maxSearchText }

func (w *wordList) add(texts ...string) {
	for _, text := range texts {
		for _, word := range searchWords(text[:min(len(text), 4*maxSearchText)]) {
			if w.full() {
				return
			}
			if len(word) <= maxWord && !w.seen[word] {
				w.seen[word] = true
				w.WriteString(word + " ")
			}
		}
	}
}

func (w *wordList) addItems(items []Item) {
	for _, item := range items {
		w.add(item.Label, item.Value)
	}
}

// addValues adds the keys, strings and numbers of some JSON.
func (w *wordList) addValues(all ...json.RawMessage) {
	for _, data := range all {
		dec := json.NewDecoder(bytes.NewReader(data))
		dec.UseNumber()
		for token, err := dec.Token(); err == nil && !w.full(); token, err = dec.Token() {
			switch value := token.(type) {
			case string:
				w.add(value)
			case json.Number:
				w.add(string(value))
			}
		}
	}
}
