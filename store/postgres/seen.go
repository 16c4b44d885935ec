package postgres

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/natefinch/atomic"
)

// mark is the end of a log: its size, and the hash of its last entry.
type mark struct {
	Size int64  `json:"size"`
	Leaf []byte `json:"leaf"`
}

// seen is how far this replica has seen the log. A database cannot itself tell a failover from a
// return to an earlier time, so this is kept outside it.
type seen struct {
	file string

	mu sync.Mutex
	// marks are by the head's id, so that they say nothing about another database, or a recovered one.
	marks map[string]mark

	saving sync.Mutex // apart from mu, so that no read waits for the disk
	saved  []byte
}

func readSeen(file string) (*seen, error) {
	s := &seen{file: file, marks: map[string]mark{}}
	data, err := os.ReadFile(file)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return s, s.save()
	case err != nil:
		return nil, err
	case json.Unmarshal(data, &s.marks) != nil || s.marks == nil:
		return nil, fmt.Errorf("%s is damaged; remove it, and if the database has been restored, run assent restore", file)
	}
	s.saved = data
	return s, nil
}

func (s *seen) note(id string, m mark) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.Size > s.marks[id].Size {
		s.marks[id] = m
	}
}

// anyBut reports whether another database's log has been seen.
func (s *seen) anyBut(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, this := s.marks[id]
	return !this && len(s.marks) > 0
}

func (s *seen) encode() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, _ := json.Marshal(s.marks) // which has only numbers and bytes
	return data
}

func (s *seen) save() error {
	s.saving.Lock()
	defer s.saving.Unlock()
	data := s.encode()
	if bytes.Equal(data, s.saved) {
		return nil
	} else if err := atomic.WriteFile(s.file, bytes.NewReader(data)); err != nil {
		return err
	}
	s.saved = data
	return nil
}
