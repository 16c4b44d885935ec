package files_test

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/connector/files"
	"github.com/assent/assent/approval"
)

const key = "request-1"

// site is a config folder, with the connector's root at root/.
type site struct {
	*testing.T
	dir     string
	catalog *actions.Catalog
}

func newSite(t *testing.T, trash string, tree ...string) *site {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	s := &site{T: t, dir: dir}
	s.must(err)
	s.make("root/")
	s.make(tree...)
	s.catalog, err = s.open(files.Config{Root: "root", Trash: trash}, "data")
	s.must(err)
	return s
}

func (s *site) open(cfg files.Config, data string) (*actions.Catalog, error) {
	return actions.NewCatalog(actions.Site{Dir: s.dir, Config: s.at("assent.yaml"), Data: s.at(data)},
		map[string]actions.ConnectorConfig{"disk": {Type: "files", Settings: &cfg}},
		map[string]actions.ActionConfig{"delete": {Uses: "disk.delete"}})
}

func (s *site) at(name string) string { return filepath.Join(s.dir, name) }

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// make creates "folder/", "link -> target", and "file" or "file=content".
func (s *site) make(tree ...string) {
	s.Helper()
	for _, spec := range tree {
		name, content, _ := strings.Cut(spec, "=")
		name, target, isLink := strings.Cut(name, " -> ")
		s.must(os.MkdirAll(filepath.Dir(s.at(name)), 0o755))
		switch {
		case isLink:
			s.must(os.Symlink(target, s.at(name)))
		case strings.HasSuffix(name, "/"):
			s.must(os.MkdirAll(s.at(name), 0o755))
		default:
			s.must(os.WriteFile(s.at(name), []byte(content), 0o644))
		}
	}
}

// wantTree compares all that is under a folder, written as for make.
func (s *site) wantTree(under string, want ...string) {
	s.Helper()
	var got []string
	s.must(fs.WalkDir(os.DirFS(s.at(under)), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		full := filepath.Join(s.at(under), name)
		if target, err := os.Readlink(full); err == nil {
			name += " -> " + target
		} else if d.IsDir() {
			name += "/"
		} else if content, _ := os.ReadFile(full); len(content) > 0 {
			name += "=" + string(content)
		}
		got = append(got, name)
		return nil
	}))
	s.equal(want, got)
}

func (s *site) equal(want, got any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("-want +got:\n%s", diff)
	}
}

func (s *site) wantError(err error, code approval.Code, text string) {
	s.Helper()
	if approval.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		s.Errorf("got %s: %v\nwant %s with %q", approval.CodeOf(err), err, code, text)
	}
}

// try plans a delete, and returns the plan as a store would.
func (s *site) try(recursive bool, paths ...string) (*approval.Plan, error) {
	arguments, _ := json.Marshal(map[string]any{"paths": paths, "recursive": recursive})
	intent, err := s.catalog.Parse("delete", arguments)
	if err != nil {
		return nil, err
	}
	plan, err := s.catalog.Plan(s.Context(), intent)
	if err != nil {
		return nil, err
	}
	data, _ := json.Marshal(plan)
	var stored approval.Plan
	return &stored, json.Unmarshal(data, &stored)
}

func (s *site) plan(paths ...string) *approval.Plan {
	s.Helper()
	plan, err := s.try(true, paths...)
	s.must(err)
	return plan
}

func (s *site) execute(ctx context.Context, plan *approval.Plan) (string, error) {
	result, err := s.catalog.Execute(ctx, plan.Steps[0], key)
	return string(result), err
}

func (s *site) confirm(plan *approval.Plan) string {
	s.Helper()
	s.must(s.catalog.Check(s.Context(), plan, 0))
	result, err := s.execute(s.Context(), plan)
	s.must(err)
	return result
}

// onceGone returns a context that interferes in the middle of a delete: it calls fn when the
// delete first asks it whether to go on after name has gone.
func (s *site) onceGone(name string, fn func() error) context.Context {
	called := false
	return watcher{s.Context(), func() error {
		if _, err := os.Lstat(s.at(name)); err == nil || called {
			return nil
		}
		called = true
		return fn()
	}}
}

type watcher struct {
	context.Context
	err func() error
}

func (w watcher) Err() error { return w.err() }
