package hostfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assent/assent/web"
)

// server is what an entry says, in any host's words.
type server struct {
	Type          string                `json:"type"`
	Command       string                `json:"command"`
	Args          []scalarText          `json:"args"`
	Env           map[string]scalarText `json:"env"`
	EnvFile       string                `json:"envFile"`
	Cwd           string                `json:"cwd"`
	URL           string                `json:"url"`
	ServerURL     string                `json:"serverUrl"`
	HTTPURL       string                `json:"httpUrl"`
	Headers       map[string]scalarText `json:"headers"`
	Disabled      bool                  `json:"disabled"`
	Enabled       *bool                 `json:"enabled"`
	DisabledTools []string              `json:"disabledTools"`
}

// scalarText is text, or a number or boolean that stands for its text. A null is empty.
type scalarText string

func (w *scalarText) UnmarshalJSON(data []byte) error {
	if strings.ContainsAny(string(data[:1]), `"n{[`) {
		return json.Unmarshal(data, (*string)(w))
	}
	*w = scalarText(data)
	return nil
}

var (
	sseAddress    = regexp.MustCompile(`/sse/?($|\?)`)
	supportedType = regexp.MustCompile(`(?i)^(|stdio|local|remote|(streamable[-_]?)?http)$`)
	// isAssent matches Assent's own entry, by its key, its program or its default address.
	isAssent = regexp.MustCompile(`Bearer assent_|(?i:assent[-_]key\b)|"command"\s*:\s*"([^"]*[/\\])?assent(\.exe)?[" ]|//(localhost|127\.0\.0\.1):` + strconv.Itoa(web.DefaultPort) + `/mcp`)
)

// server decodes the entry. Its error says why Assent cannot guard it, and quotes no value.
func (e entry) server() (s server, err error) {
	if err := json.Unmarshal(e.source, &s); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			return s, fmt.Errorf("its %q is not in the form that hosts use", wrong.Field)
		}
		return s, errors.New("it is not an object with a command or a url")
	}
	s.URL = strings.TrimSpace(cmp.Or(s.HTTPURL, s.URL, s.ServerURL))
	s.Type, s.Command = strings.TrimSpace(s.Type), strings.TrimSpace(s.Command)
	s.Disabled = s.Disabled || e.disabled || s.Enabled != nil && !*s.Enabled
	switch {
	case strings.EqualFold(e.name, "assent") || isAssent.Match(e.source):
		return s, errors.New("it is Assent itself")
	case strings.EqualFold(s.Type, "sse") || s.Type == "" && sseAddress.MatchString(s.URL):
		return s, errors.New(`it uses the old SSE transport, which Assent does not speak; most such servers also have a streamable HTTP address, often ending in /mcp`)
	case !supportedType.MatchString(s.Type):
		return s, fmt.Errorf("its type is %q, and Assent speaks only stdio and streamable HTTP", s.Type)
	case (s.Command == "") == (s.URL == ""):
		return s, errors.New("it needs either a command or a url")
	}
	return s, nil
}

// otherKeys returns the entry's keys that mean nothing to Assent, such as autoApprove, oauth or sandbox.
func (e entry) otherKeys() []string {
	var all map[string]json.RawMessage
	_ = json.Unmarshal(e.source, &all) // server has decoded it before
	for field := range reflect.TypeFor[server]().Fields() {
		maps.DeleteFunc(all, func(key string, _ json.RawMessage) bool { return strings.EqualFold(key, field.Tag.Get("json")) })
	}
	return slices.Sorted(maps.Keys(all))
}
