package legible

import (
	"regexp"
	"strings"
)

var (
	plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*$`)
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

	abbreviations = map[string]string{"id": "ID", "ids": "IDs", "url": "URL", "sku": "SKU", "html": "HTML", "json": "JSON", "sql": "SQL"}
)

// Words rewrites a program's name for something as words: entityType and entity_type are "Entity type".
// It returns any other name as it is, such as one in capitals or with unusual characters.
func Words(name string) string {
	if !plainName.MatchString(name) || name == strings.ToUpper(name) {
		return name
	}
	words := strings.FieldsFunc(wordStart.ReplaceAllString(name, "${1}_$2"), func(r rune) bool { return r == '_' || r == '-' })
	for i, word := range words {
		switch {
		case abbreviations[strings.ToLower(word)] != "":
			words[i] = abbreviations[strings.ToLower(word)]
		case word[1:] == strings.ToLower(word[1:]): // and so not in capitals
			words[i] = strings.ToLower(word)
		}
	}
	text := strings.Join(words, " ")
	return strings.ToUpper(text[:1]) + text[1:]
}
