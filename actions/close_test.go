package actions

import (
	"errors"
	"maps"
	"testing"
)

// openFunc is a Config that stays on this machine.
type openFunc func(Site) (*Connector, error)

func (openFunc) Egress() string { return "" }

func (open openFunc) Open(site Site) (*Connector, error) { return open(site) }

// closeCounts has, by connector, how often Close was called.
type closeCounts map[string]int

// settings returns a connector whose Close is counted and returns err.
func (counts closeCounts) settings(err error) Config {
	return openFunc(func(site Site) (*Connector, error) {
		return &Connector{Secrets: []string{"hunter2hunter2"}, Close: func() error {
			counts[site.Name]++
			return err
		}}, nil
	})
}

func TestCloseClosesEachConnectorOnceEvenIfOneFails(t *testing.T) {
	t.Parallel()
	counts := closeCounts{}
	catalog, err := NewCatalog(Site{}, map[string]ConnectorConfig{
		"sound":    {Settings: counts.settings(nil)},
		"failing":  {Settings: counts.settings(errors.New("bad password hunter2hunter2"))},
		"off":      {Settings: counts.settings(nil), Enabled: new(false)},
		"no_close": {Settings: openFunc(func(Site) (*Connector, error) { return &Connector{}, nil })},
	}, nil)
	if err != nil || len(counts) > 0 {
		t.Fatalf("NewCatalog gave %v and closed %v, want no error and none closed", err, counts)
	}
	for range 2 {
		const want = "closing connector failing: bad password [secret]"
		if err := catalog.Close(); err == nil || err.Error() != want {
			t.Errorf("Close gave %v, want %s", err, want)
		}
	}
	if want := (closeCounts{"sound": 1, "failing": 1}); !maps.Equal(counts, want) {
		t.Errorf("closed %v, want %v", counts, want)
	}
}

func TestAFailedNewCatalogClosesWhatItOpened(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		second  ConnectorConfig
		actions map[string]ActionConfig
		want    closeCounts
	}{
		"another connector does not open": {
			second: ConnectorConfig{Settings: openFunc(func(Site) (*Connector, error) { return nil, Mistakef("url", "it is missing") })},
			want:   closeCounts{"first": 1},
		},
		"a connector opens and is then refused": {
			second: ConnectorConfig{AsUser: &Delegation{}},
			want:   closeCounts{"first": 1, "second": 1},
		},
		"an action is wrong": {
			actions: map[string]ActionConfig{"a": {Uses: "first.missing"}},
			want:    closeCounts{"first": 1, "second": 1},
		},
	} {
		counts := closeCounts{}
		if c.second.Settings == nil {
			c.second.Settings = counts.settings(nil)
		}
		first := ConnectorConfig{Settings: counts.settings(errors.New("it is stuck"))}
		_, err := NewCatalog(Site{}, map[string]ConnectorConfig{"first": first, "second": c.second}, c.actions)
		if mistakes, _ := errors.AsType[Mistakes](err); len(mistakes) != 1 {
			t.Errorf("%s: got %v, want one mistake", name, err)
		}
		if !maps.Equal(counts, c.want) {
			t.Errorf("%s: closed %v, want %v", name, counts, c.want)
		}
	}
}
