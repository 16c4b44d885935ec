package approval

import "sync"

// A confirm returns at once with a question, or with the time at which a delay ends. Later confirms wait as
// usual, so that an agent which only knows to confirm again does not call without a pause.

// news returns the log entry of what is worth ending a confirm's wait for, or 0.
func (s Snapshot) news() int64 {
	if s.Scheduled {
		return s.Entries[len(s.Entries)-1]
	}
	if open := s.OpenQuestions(); open != nil {
		return open[len(open)-1].Entry
	}
	return 0
}

// toldNews has the last news with which a confirm returned, by request id. If it is lost, as in a restart, an
// agent only hears the same news once more. The zero value is ready to use.
type toldNews struct{ byID sync.Map }

func (t *toldNews) last(id string) int64 {
	value, _ := t.byID.Load(id)
	entry, _ := value.(int64)
	return entry
}

func (t *toldNews) set(id string, entry int64) { t.byID.Store(id, entry) }

func (t *toldNews) forget(id string) { t.byID.Delete(id) }
