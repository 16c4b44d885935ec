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

// harness is a config folder, with the connector's root at root/.
type harness struct {
	*testing.T
	dir     string
	catalog *actions.Catalog
}

func newHarness(t *testing.T, trash string, tree ...string) *harness {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	h := &harness{T: t, dir: dir}
	h.must(err)
	h.createTree("root/")
	h.createTree(tree...)
	h.catalog, err = h.open(files.Config{Root: "root", Trash: trash}, "data")
	h.must(err)
	return h
}

func (h *harness) open(cfg files.Config, data string) (*actions.Catalog, error) {
	return actions.NewCatalog(actions.Site{Dir: h.dir, Config: h.path("assent.yaml"), Data: h.path(data)},
		map[string]actions.ConnectorConfig{"disk": {Type: "files", Settings: &cfg}},
		map[string]actions.ActionConfig{"delete": {Uses: "disk.delete"}})
}

func (h *harness) path(name string) string { return filepath.Join(h.dir, name) }

func (h *harness) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

// createTree creates "folder/", "link -> target", and "file" or "file=content".
func (h *harness) createTree(tree ...string) {
	h.Helper()
	for _, spec := range tree {
		name, content, _ := strings.Cut(spec, "=")
		name, target, isLink := strings.Cut(name, " -> ")
		h.must(os.MkdirAll(filepath.Dir(h.path(name)), 0o755))
		switch {
		case isLink:
			h.must(os.Symlink(target, h.path(name)))
		case strings.HasSuffix(name, "/"):
			h.must(os.MkdirAll(h.path(name), 0o755))
		default:
			h.must(os.WriteFile(h.path(name), []byte(content), 0o644))
		}
	}
}

// wantTree compares all that is under a folder, written as for createTree.
func (h *harness) wantTree(under string, want ...string) {
	h.Helper()
	var got []string
	h.must(fs.WalkDir(os.DirFS(h.path(under)), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		full := filepath.Join(h.path(under), name)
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
	h.equal(want, got)
}

func (h *harness) equal(want, got any) {
	h.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		h.Errorf("-want +got:\n%s", diff)
	}
}

func (h *harness) wantError(err error, code approval.Code, text string) {
	h.Helper()
	if approval.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		h.Errorf("got %s: %v\nwant %s with %q", approval.CodeOf(err), err, code, text)
	}
}

// tryPlan plans a delete, and returns the plan as a store would.
func (h *harness) tryPlan(recursive bool, paths ...string) (*approval.Plan, error) {
	arguments, _ := json.Marshal(map[string]any{"paths": paths, "recursive": recursive})
	intent, err := h.catalog.Parse("delete", arguments)
	if err != nil {
		return nil, err
	}
	plan, err := h.catalog.Plan(h.Context(), intent)
	if err != nil {
		return nil, err
	}
	data, _ := json.Marshal(plan)
	var stored approval.Plan
	return &stored, json.Unmarshal(data, &stored)
}

func (h *harness) plan(paths ...string) *approval.Plan {
	h.Helper()
	plan, err := h.tryPlan(true, paths...)
	h.must(err)
	return plan
}

func (h *harness) execute(ctx context.Context, plan *approval.Plan) (string, error) {
	result, err := h.catalog.Execute(ctx, plan.Steps[0], key)
	return string(result), err
}

func (h *harness) confirm(plan *approval.Plan) string {
	h.Helper()
	h.must(h.catalog.Check(h.Context(), plan, 0))
	result, err := h.execute(h.Context(), plan)
	h.must(err)
	return result
}

// onceGone returns a context that interferes in the middle of a delete: it calls fn when the
// delete first asks it whether to go on after name has gone.
func (h *harness) onceGone(name string, fn func() error) context.Context {
	called := false
	return hookContext{h.Context(), func() error {
		if _, err := os.Lstat(h.path(name)); err == nil || called {
			return nil
		}
		called = true
		return fn()
	}}
}

type hookContext struct {
	context.Context
	err func() error
}

func (w hookContext) Err() error { return w.err() }
