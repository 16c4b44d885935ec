package config

import (
	"github.com/assent/assent/actions"
	"github.com/assent/assent/actions/oauth"
	"github.com/assent/assent/approval/notify"
)

// Section is a struct that part of the file is decoded into, and where that part is.
type Section struct {
	Path     string
	Settings any
}

// Sections returns every Section, for the snapshot of the config's keys.
func Sections() []Section {
	all := []Section{
		{"", File{}},
		{"", deferredSections{}},
		{"sign_in", signInSettings{}},
		{"oauth", oauth.Config{}},
		{"connectors.NAME", actions.ConnectorConfig{}},
		{"notify.NAME", notify.Channel{}},
	}
	for name, newSettings := range builtInConnectors {
		all = append(all, Section{"connectors.NAME(" + name + ")", newSettings()})
	}
	for name, newMedium := range channelTypes {
		all = append(all, Section{"notify.NAME(" + name + ")", newMedium()})
	}
	return all
}
