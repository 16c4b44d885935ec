package actions

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// source is a connector that is on, and what it last offered.
type source struct {
	*Connector
	name       string
	operations map[string]*operation
	// known is set once it has listed its operations.
	known bool
	// unasked names the operations that are offered with no entry under "actions".
	unasked, remarks []string
	down             error
}

// Watch keeps the catalog up with the connectors that have to ask for their operations, until stop
// is called. It returns when each has had a first try, or after patience. changed is called
// then and after every later change, one call at a time.
func (c *Catalog) Watch(ctx context.Context, patience time.Duration, changed func()) (stop func()) {
	// A step that is running needs its connector after ctx has ended.
	watching, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var watchers sync.WaitGroup
	var tries []chan struct{}
	returned := false
	for _, s := range c.sources {
		if s.Watch == nil {
			continue
		}
		tried := make(chan struct{})
		tries = append(tries, tried)
		endTry := sync.OnceFunc(func() { close(tried) })
		watchers.Go(func() {
			s.Watch(watching, func(o Offer) {
				defer endTry()
				c.mu.Lock()
				defer c.mu.Unlock()
				s.adopt(o)
				if c.current.Store(c.newEdition()); returned {
					changed()
				}
			})
		})
	}
	ctx, giveUp := context.WithTimeout(ctx, patience)
	defer giveUp()
	for _, tried := range tries {
		select {
		case <-tried:
		case <-ctx.Done():
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.sources {
		if !s.known && s.down == nil {
			s.down = fmt.Errorf("it has not answered within %v", patience)
		}
	}
	c.current.Store(c.newEdition())
	returned = true
	changed()
	return func() {
		cancel()
		watchers.Wait()
	}
}

// adopt leaves out an operation that cannot be used, and keeps the rest.
func (s *source) adopt(o Offer) {
	if s.down = s.RedactError(o.Down); o.Down != nil {
		return
	}
	s.known, s.operations, s.unasked, s.remarks = true, map[string]*operation{}, nil, slices.Clone(o.Remarks)
	for name, offered := range o.Operations {
		hidden := slices.ContainsFunc(o.Hidden, func(entry string) bool { return s.means(entry, name) })
		op, err := offered.bind(s.Connector)
		if err != nil {
			s.remarks = append(s.remarks, leftOut(s.name+"."+name, fmt.Errorf("its schema cannot be used: %w", err)))
			continue
		}
		if s.operations[name] = op; !hidden {
			s.unasked = append(s.unasked, name)
		}
	}
	for _, entry := range o.Hidden {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(o.Operations)), func(name string) bool { return s.means(entry, name) }) {
			s.remarks = append(s.remarks, fmt.Sprintf("Connector %s: hide names %q, but the server has no such tool.", s.name, entry))
		}
	}
}

// means takes Assent's spelling of a name too, since hiding too little is the worse mistake.
func (s *source) means(entry, name string) bool {
	entry, name = snakeCase(entry), snakeCase(name)
	return entry == name || strings.TrimPrefix(entry, "prepare_") == s.name+"_"+name
}

func leftOut(uses string, reason error) string {
	return fmt.Sprintf("The tool %q is left out: %s.", Clip(uses, 100), Clip(reason.Error(), 500))
}
