package actions

import "testing"

// settings is a connector that must not be opened without consent.
type settings struct {
	host   string
	opened *bool
}

func (s settings) Egress() string { return RemoteHost(s.host) }

func (s settings) Open(Site) (*Connector, error) {
	*s.opened = true
	return &Connector{}, nil
}

func TestAConnectorThatCanLeaveTheMachineNeedsConsent(t *testing.T) {
	for host, local := range map[string]bool{
		"localhost": true, "LOCALHOST": true, "127.0.0.1": true, "127.9.9.9": true, "::1": true,
		"example.com": false, "localhost.example.com": false, "127.0.0.1.example.com": false, "192.0.2.1": false, "0.0.0.0": false,
	} {
		for _, c := range []ConnectorConfig{{}, {Egress: true}, {Egress: true, Enabled: new(false)}} {
			opened := false
			c.Settings = settings{host, &opened}
			catalog, err := NewCatalog(Site{}, map[string]ConnectorConfig{"c": c}, nil)
			if err != nil {
				t.Fatalf("%s with %+v: %v", host, c, err)
			}
			want := (local || c.Egress) && c.Enabled == nil
			if remarks := catalog.Remarks(); opened != want || (len(remarks) == 0) != want {
				t.Errorf("%s with %+v: opened %v with remarks %q, want opened %v, and a remark only if not", host, c, opened, remarks, want)
			}
		}
	}
}
