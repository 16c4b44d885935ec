package config

import (
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/assent/assent/cmd/assent/internal/yamlstrict"
)

type metricsSettings struct {
	KeySHA256 string `yaml:"key_sha256"`
}

// checkMonitoring checks log_format and metrics. The agents' key hashes must be in lower case by now.
func (f *File) checkMonitoring() {
	if !slices.Contains([]string{"", "text", "json"}, f.LogFormat) {
		f.doc.Mistakef(yamlstrict.Path{"log_format"}, "expected text or json")
	}
	path, hash := yamlstrict.Path{"metrics", "key_sha256"}, strings.ToLower(f.Metrics.KeySHA256)
	f.Metrics.KeySHA256 = hash
	if hash == "" {
		return
	}
	if !keyHash.MatchString(hash) {
		f.doc.Mistakef(path, "expected the 64 hex digits that this prints: assent key --metrics")
	}
	for name, agent := range f.Agents {
		if agent.KeySHA256 == hash {
			f.doc.Mistakef(path, "the agent %s has the same key; make another with assent key --metrics", name)
		}
	}
}

// NewLogger returns a logger that writes to w in the config's log_format.
func (f *File) NewLogger(w io.Writer) *slog.Logger {
	if f.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(w, nil))
	}
	return slog.New(slog.NewTextHandler(w, nil))
}
