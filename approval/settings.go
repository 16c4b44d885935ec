package approval

import (
	"context"
	"maps"
	"slices"
)

// RecordSettings logs the config, by key, if it is not the one that was logged last. The values hold no secret.
func (l Ledger) RecordSettings(ctx context.Context, settings map[string]string) error {
	return l.Write(ctx, func(tx *Tx) error {
		var last Detail
		index, logged, err := first(tx.Positions(typeFacet.is(string(EventConfigured)), Newest))
		if logged {
			last, err = readDetail(tx, index)
		}
		if err != nil || logged && maps.Equal(last.Settings, settings) {
			return err
		}
		d := Detail{Settings: settings}
		keys := slices.AppendSeq(slices.Collect(maps.Keys(settings)), maps.Keys(last.Settings))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			if logged && last.Settings[key] != settings[key] {
				d.Differences = append(d.Differences, Difference{Label: key, Was: last.Settings[key], Now: settings[key]})
			}
		}
		return tx.Log(Event{Type: EventConfigured, Actor: Operator, Detail: d})
	})
}
