package main

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v4"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/oauth"
	"github.com/assent/assent/approval/notify"
)

var update = flag.Bool("update", false, "rewrite the snapshots in testdata")

// A line that leaves a snapshot breaks somebody's script, bookmark or config.
func TestFlagsRoutesAndConfigKeysMatchTheirSnapshots(t *testing.T) {
	for name, lines := range map[string][]string{"flags": commandLines(t), "routes": routes(t, install(t)), "config": configKeys()} {
		slices.Sort(lines)
		path := filepath.Join("testdata", name+".txt")
		if *update {
			check(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
		}
		want, err := os.ReadFile(path)
		check(t, err)
		if diff := cmp.Diff(strings.Split(strings.TrimSpace(string(want)), "\n"), lines); diff != "" {
			t.Errorf("%s differs; if that is meant, run this test with -update:\n%s", path, diff)
		}
	}
}

func commandLines(t *testing.T) (lines []string) {
	root := commands(t.Context())
	for _, command := range append(root.Commands(), root) {
		command.DisableFlagsInUseLine = true
		lines = append(lines, command.UseLine())
		command.LocalFlags().VisitAll(func(f *pflag.Flag) {
			value, _ := pflag.UnquoteUsage(f)
			lines = append(lines, strings.TrimSpace(command.CommandPath()+" --"+f.Name+" "+value))
		})
	}
	return lines
}

func configKeys() []string {
	sections := map[string]any{
		"": config{}, "sign_in": signInSettings{}, "oauth": oauth.Config{}, "connectors.NAME": actions.ConnectorConfig{}, "notify.NAME": notify.Channel{},
	}
	for name, settings := range connectorTypes {
		sections["connectors.NAME("+name+")"] = settings()
	}
	for name, medium := range channelTypes {
		sections["notify.NAME("+name+")"] = medium()
	}
	var keys []string
	for path, section := range sections {
		keys = append(keys, keysOf(path, reflect.TypeOf(section))...)
	}
	return keys
}

// keysOf gives each key below path, with the kind of value that it takes.
func keysOf(path string, t reflect.Type) (keys []string) {
	switch {
	case t == reflect.TypeFor[*yaml.Node]():
		return []string{path}
	case t == reflect.TypeFor[json.RawMessage]():
		return []string{path + ": JSON"}
	case t == reflect.TypeFor[time.Duration]():
		return []string{path + ": duration"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return keysOf(path, t.Elem())
	case reflect.Map:
		return keysOf(path+".NAME", t.Elem())
	case reflect.Slice:
		return keysOf(path+"[]", t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if name := field.Tag.Get("yaml"); name != "" && name != "-" {
				keys = append(keys, keysOf(strings.TrimPrefix(path+"."+name, "."), field.Type)...)
			}
		}
		return keys
	default:
		return []string{path + ": " + t.Kind().String()}
	}
}
