package approval

import (
	"context"
	"maps"
	"slices"
)

var configEntries = byType(EventConfigured)

// RecordSettings logs the config, by key, if it is not the one that was logged last. The values hold no secret.
func (l Ledger) RecordSettings(ctx context.Context, settings map[string]string) error {
	if err := l.buildCatalog(ctx); err != nil {
		return err
	}
	return l.Write(ctx, func(tx *Tx) error {
		_, last, err := lastSettings(tx)
		if err != nil || last != nil && maps.Equal(last, settings) {
			return err
		}
		return tx.logSettings(last, settings)
	})
}

// Settings returns the settings that were logged last, or nil.
func (tx *Tx) Settings() (map[string]string, error) {
	_, settings, err := lastSettings(tx)
	return settings, err
}

func lastSettings(rd Reader) (entry int64, _ map[string]string, _ error) {
	entry, logged, err := first(rd.Positions(configEntries, Newest))
	if !logged {
		return 0, nil, err
	}
	d, err := readDetail(rd, entry)
	return entry, d.Settings, err
}

func (tx *Tx) logSettings(last, settings map[string]string) error {
	d := Detail{Settings: settings}
	if last != nil {
		for _, key := range differingKeys(last, settings) {
			d.Differences = append(d.Differences, Difference{Label: key, Was: last[key], Now: settings[key]})
		}
	}
	return tx.Log(Event{Type: EventConfigured, Actor: Operator, Detail: d})
}

func differingKeys(a, b map[string]string) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return a[key] == b[key] })
}
