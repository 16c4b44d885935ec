package client

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web"
)

// DefaultURL is where the server is unless ASSENT_URL is set.
var DefaultURL = "http://localhost:" + strconv.Itoa(web.DefaultPort)

// Settings reads the server's /mcp address from ASSENT_URL, and the agent's key from ASSENT_KEY.
func Settings() (endpoint, key string, err error) {
	key = strings.TrimSpace(os.Getenv("ASSENT_KEY"))
	// A host that does not know a ${NAME} passes it on as it is.
	if key == "" || strings.HasPrefix(key, "${") {
		return "", "", errors.New("set ASSENT_KEY to an agent's key, which assent key NAME makes")
	}
	base := strings.TrimRight(cmp.Or(strings.TrimSpace(os.Getenv("ASSENT_URL")), DefaultURL), "/")
	u, err := url.Parse(base)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return "", "", fmt.Errorf("ASSENT_URL must start with http:// or https://, and have no user name or query, as in %s", DefaultURL)
	}
	if u.Scheme == "http" && !approval.IsLoopback(u.Hostname()) {
		return "", "", errors.New("the key would cross the network unencrypted; start ASSENT_URL with https://")
	}
	return strings.TrimSuffix(base, "/mcp") + "/mcp", key, nil
}
