package client

import (
	"strings"
	"testing"
)

func TestSettingsComeFromTheEnvironment(t *testing.T) {
	for _, c := range []struct{ url, key, endpoint, refusal string }{
		{key: "k", endpoint: "http://localhost:8470/mcp"},
		{url: " https://assent.example.com/mcp/ ", key: " k ", endpoint: "https://assent.example.com/mcp"},
		{url: "http://[::1]:1", key: "k", endpoint: "http://[::1]:1/mcp"},
		{url: "http://assent.example.com", key: "k", refusal: "unencrypted"},
		{url: "assent.example.com", key: "k", refusal: "must start with http"},
		{url: "https://ana@assent.example.com", key: "k", refusal: "no user name"},
		{refusal: "set ASSENT_KEY"},
		{key: "${ASSENT_KEY}", refusal: "set ASSENT_KEY"},
	} {
		t.Setenv("ASSENT_URL", c.url)
		t.Setenv("ASSENT_KEY", c.key)
		endpoint, key, err := Settings()
		if c.refusal == "" && (err != nil || endpoint != c.endpoint || key != "k") {
			t.Errorf("%+v: got %q, %q, %v", c, endpoint, key, err)
		}
		if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%+v: got the error %v", c, err)
		}
	}
}
