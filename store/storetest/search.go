package storetest

import (
	"errors"
	"iter"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/audit"
)

func readAll[T any](s *suite, seq func(approval.Reader) iter.Seq2[T, error]) []T {
	s.t.Helper()
	return read(s, func(rd approval.Reader) ([]T, error) { return collect(seq(rd)) })
}

func (s *suite) findsPositions() {
	positions := func(term approval.Term, before int64) []int64 {
		return readAll(s, func(rd approval.Reader) iter.Seq2[int64, error] { return rd.Positions(term, before) })
	}
	var change approval.Change
	for position := range int64(1200) {
		change.Cards = append(change.Cards, approval.Card{Position: position, Add: []approval.Term{"many"}})
	}
	change.Requests = []*approval.Request{request(7, approval.Denied)}
	change.Cards = append(change.Cards,
		approval.Card{Position: 0, Add: []approval.Term{"a", "ab"}},
		approval.Card{Position: 7, Add: []approval.Term{"a", "a"}},
		approval.Card{Position: 9, Add: []approval.Term{"a"}},
		approval.Card{Position: 9, Remove: []approval.Term{"a", "never added"}},
	)
	s.save(change)
	s.save(approval.Change{Requests: []*approval.Request{request(7, approval.Expired)}, Cards: []approval.Card{{Position: 7, Add: []approval.Term{"a"}}}})
	s.store = s.reopen()
	s.equal(positions("a", approval.Newest), []int64{7, 0})
	s.equal(positions("a", 7), []int64{0})
	s.equal(positions("a", 0), []int64(nil))
	s.equal(len(positions("many", approval.Newest)), 1200)
	s.equal(positions(stateTerm(approval.Expired), approval.Newest), []int64{7})
	s.equal(positions(stateTerm(approval.Denied), approval.Newest), []int64(nil))
}

func (s *suite) listsTerms() {
	terms := func(prefix approval.Term) []approval.Term {
		return readAll(s, func(rd approval.Reader) iter.Seq2[approval.Term, error] { return rd.Terms(prefix) })
	}
	s.save(approval.Change{Cards: []approval.Card{
		{Position: 1, Add: []approval.Term{"x/b", "x/a", "x/B", "x/gone", "xy/a", "x%/c"}},
		{Position: 2, Add: []approval.Term{"x/a", "x/a_b"}},
		{Position: 1, Remove: []approval.Term{"x/gone"}},
	}})
	s.equal(terms("x/"), []approval.Term{"x/B", "x/a", "x/a_b", "x/b"})
	s.equal(terms("x%"), []approval.Term{"x%/c"})
	s.equal(terms("z"), []approval.Term(nil))
}

func (s *suite) findsText() {
	containing := func(before int64, words ...string) []int64 {
		return readAll(s, func(rd approval.Reader) iter.Seq2[int64, error] { return rd.Containing(words, before) })
	}
	s.equal(containing(approval.Newest, "a"), []int64(nil))
	s.save(approval.Change{Cards: []approval.Card{
		{Position: 0, Text: "refund a-1042 "}, {Position: 3, Text: "grüße 100% \x00 "}, {Position: 5, Text: "refund "}, {Position: 8, Text: "refund secret "},
	}})
	s.save(approval.Change{Cards: []approval.Card{{Position: 5, Text: "a-1042 "}, {Position: 8, Blank: true}, {Position: 8, Text: "later "}}})
	s.equal(containing(approval.Newest, "1042", "fund"), []int64{5, 0})
	s.equal(containing(5, "refund"), []int64{0})
	s.equal(containing(approval.Newest, "secret"), []int64(nil))
	s.equal(containing(approval.Newest, "later"), []int64{8})
	for _, literal := range []string{"üß", "%", "\x00"} {
		s.equal(containing(approval.Newest, literal), []int64{3})
	}
	s.equal(containing(approval.Newest, "a_1042"), []int64(nil))
}

func (s *suite) erasesContent() {
	for range 3 {
		s.save(read(s, func(rd approval.Reader) (approval.Change, error) { return appendEntry(rd, `{"to":"ada"}`) }))
	}
	head := read(s, func(rd approval.Reader) (any, error) { return audit.Head(rd) })
	s.save(approval.Change{Erased: []int64{0, 2, 2}})
	s.store = s.reopen()
	for index, want := range []bool{true, false, true} {
		var readErr error
		content := read(s, func(rd approval.Reader) (c audit.Content, _ error) {
			c, readErr = rd.Content(int64(index))
			return c, nil
		})
		erased := errors.Is(readErr, audit.ErrErased) && content.Salt == nil && content.Data == nil
		if erased != want {
			s.t.Errorf("entry %d: got %q and the error %v, want erased to be %v", index, content, readErr, want)
		}
	}
	s.equal(read(s, func(rd approval.Reader) (any, error) { return audit.Head(rd) }), head)
}
