package jsonview

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const letter = "Dear %s,\n\nyour plan renews on 1 March, and its price changes to %s a month. You need do nothing. If you would rather leave, reply to this mail.\n\nThe team"

// merged puts a text's filling into its pattern's wording.
func merged(p Pattern, i int) (text string) {
	for _, part := range p.Wording.Parts {
		text += part.Text
		for _, filled := range p.Fillings[i].Parts {
			if part.Slot != "" && filled.Slot == part.Slot {
				text += filled.Text
			}
		}
	}
	return text
}

func TestLettersAreOneWordingAndWhatEachPutsInIt(t *testing.T) {
	texts := []string{
		strings.Repeat("Something else altogether. ", 6),
		fmt.Sprintf(letter, "Ana", "12.50"), fmt.Sprintf(letter, "Jan van der Berg", "112.50"), fmt.Sprintf(letter, "Bo", "9.00") + " Pay to DE00 1234.",
		"short", "short",
	}
	patterns := FindPatterns(texts)
	if len(patterns) != 1 || len(patterns[0].Fillings) != 3 {
		t.Fatalf("got %+v, want one pattern of three texts", patterns)
	}
	for i, want := range map[int]string{1: "1 Ana, 2 12.50", 2: "1 Jan van der Berg, 2 112.50", 3: "1 Bo, 2 9.00 3  Pay to DE00 1234."} {
		if got := patterns[0].Fillings[i].Text; got != want {
			t.Errorf("filling %d: got %q, want %q", i, got, want)
		}
	}
}

func TestHTMLWithFewSpacesHasAWordingAndItsAddressesStayWhole(t *testing.T) {
	const page = `<html><body><h1>%s</h1><p>Your plan renews soon.</p><p><a href="https://%s">Manage</a></p></body></html>`
	patterns := FindPatterns([]string{fmt.Sprintf(page, "Al", "example.com/1"), fmt.Sprintf(page, "Bo", "example.net/2")})
	if len(patterns) != 1 || patterns[0].Fillings[1].Text != "1 Bo 2 https://example.net/2" {
		t.Errorf("got %+v", patterns)
	}
}

func TestEachLanguageHasItsOwnWording(t *testing.T) {
	german := "Guten Tag %s,\n\nIhr Vertrag verlängert sich am 1. März. Sie müssen nichts weiter tun. Wenn Sie kündigen möchten, antworten Sie bitte einfach darauf."
	patterns := FindPatterns([]string{fmt.Sprintf(german, "Jo"), fmt.Sprintf(letter, "Al", "1"), fmt.Sprintf(german, "Mo"), fmt.Sprintf(letter, "Bo", "2"), fmt.Sprintf(letter, "Cy", "3")})
	if len(patterns) != 2 || patterns[0].Fillings[4].Text != "A1 Cy, A2 3" || patterns[1].Fillings[2].Text != "B1 Mo," {
		t.Errorf("got %+v", patterns)
	}
}

func TestAWordingAndAFillingAreTheWholeText(t *testing.T) {
	random, fitted := rand.New(rand.NewPCG(1, 2)), 0
	pieces := []string{"a", "the", "price", "12.50", "日本", " ", " ", " ", " ", "  ", "\n", "\u200b"}
	some := func(n int) (words []string) {
		for range n {
			words = append(words, pieces[random.IntN(len(pieces))])
		}
		return words
	}
	for range 300 {
		model := some(150)
		var texts []string
		for range 2 + random.IntN(5) {
			words := slices.Clone(model)
			for range random.IntN(4) {
				at := random.IntN(len(words) + 1)
				words = slices.Replace(words, at, min(at+random.IntN(4), len(words)), some(random.IntN(4))...)
			}
			texts = append(texts, strings.Join(words, ""))
		}
		for _, p := range FindPatterns(texts) {
			for i := range p.Fillings {
				fitted++
				if got := merged(p, i); got != texts[i] {
					t.Fatalf("got %q, want %q", got, texts[i])
				}
			}
		}
	}
	if fitted < 600 {
		t.Errorf("only %d texts fitted a pattern", fitted)
	}
}
