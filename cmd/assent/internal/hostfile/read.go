package hostfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFile is generous because Claude Code keeps its history in the same file.
const maxFile = 64 << 20

// servers holds a host's entries by name. They are decoded one by one, so that a malformed entry spoils no
// other.
type servers map[string]json.RawMessage

// settings has every place where a host keeps its servers.
type settings struct {
	MCPServers servers `json:"mcpServers"`
	Servers    servers `json:"servers"`
	// VS Code's settings.json has either of these.
	Dotted servers `json:"mcp.servers"`
	MCP    struct {
		Servers servers `json:"servers"`
	} `json:"mcp"`
	// Projects is Claude Code's, by folder.
	Projects map[string]struct {
		MCPServers servers  `json:"mcpServers"`
		Disabled   []string `json:"disabledMcpServers"`
	} `json:"projects"`
}

// entry is one server, and where it was found.
type entry struct {
	name, project string
	// workspace is the folder in which the host would start it, or "" if the file does not tell.
	workspace string
	disabled  bool
	source    json.RawMessage
}

func (e entry) String() string {
	if e.project != "" {
		return fmt.Sprintf("%q of the project %q", e.name, e.project)
	}
	return fmt.Sprintf("%q", e.name)
}

func readEntries(path, home string) (entries []entry, err error) {
	data, err := readText(path)
	if err != nil {
		return nil, err
	}
	var s settings
	data = jsonc.ToJSONInPlace(data)
	err = json.Unmarshal(data, &s)
	// The parser's own words quote the file, which holds secrets.
	if e, ok := errors.AsType[*json.SyntaxError](err); ok && len(bytes.TrimSpace(data)) > 0 {
		before := data[:max(e.Offset-1, 0)]
		return nil, fmt.Errorf(`%s:%d:%d: this is not JSON; look for a missing comma, quote or bracket, a curly quote, or a \ that is not doubled`,
			path, bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n'))
	}

	add := func(all servers, project, workspace string, disabled []string) {
		for _, name := range slices.Sorted(maps.Keys(all)) {
			entries = append(entries, entry{name, project, workspace, slices.Contains(disabled, name), all[name]})
		}
	}
	for _, all := range []servers{s.MCPServers, s.Servers, s.Dotted, s.MCP.Servers} {
		add(all, "", workspaceOf(path, home), nil)
	}
	for _, folder := range slices.Sorted(maps.Keys(s.Projects)) {
		add(s.Projects[folder].MCPServers, folder, folder, s.Projects[folder].Disabled)
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf(`%s lists no servers; expected an object of them by name under "mcpServers" or "servers"`, path)
	}
	return entries, nil
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFile {
		return nil, fmt.Errorf("%s is larger than the limit of 64 MiB", path)
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data); err != nil {
		return nil, fmt.Errorf("%s is not UTF-8 or UTF-16 text; save it as UTF-8", path)
	}
	return data, nil
}

// workspaceOf returns the project folder of PROJECT/.mcp.json, or of the likes of PROJECT/.vscode/mcp.json,
// and otherwise "". Such a file in the home folder is for every project.
func workspaceOf(path, home string) string {
	path, _ = filepath.Abs(path)
	folder := filepath.Dir(path)
	switch {
	case filepath.Base(path) == ".mcp.json":
		return folder
	case strings.HasPrefix(filepath.Base(folder), ".") && filepath.Dir(folder) != home:
		return filepath.Dir(folder)
	}
	return ""
}
