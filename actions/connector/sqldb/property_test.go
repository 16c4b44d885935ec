package sqldb_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/approval"
)

// randomTables have a cascade, a SET NULL, a table with no key, and a trigger that writes to two of them.
var randomTables = map[string][]string{"parents": {"id", "n"}, "children": {"id", "parent", "n"}, "links": {"child", "n"}}

func randomStatement(random *rand.Rand) string {
	n := func() int { return random.IntN(5) }
	table := []string{"parents", "children", "links"}[random.IntN(3)]
	where := []string{fmt.Sprint("n = ", n()), fmt.Sprint("n > ", n()), "n is null"}[random.IntN(3)]
	switch random.IntN(8) {
	case 0:
		return fmt.Sprintf("delete from %s where %s", table, where)
	case 1:
		return fmt.Sprintf("update %s set n = (n + %d) %% 5 where %s", table, n(), where)
	case 2:
		return fmt.Sprintf("update %s set n = nullif(%d, 0) where %s", table, n(), where)
	case 3:
		return fmt.Sprintf("update parents set id = id + 1000 where %s and id < 1000", where)
	case 4, 5:
		return fmt.Sprintf("insert into parents values (%d, %d), (%d, %d) on conflict (id) do update set n = excluded.n", 10+2*n(), n(), 30+2*n(), n())
	case 6:
		return fmt.Sprintf("insert into children select 100 + id * 10 + %d * 2, id, %d from parents where %s on conflict do nothing", n(), n(), where)
	}
	return fmt.Sprintf("insert into links select id, %d from children where %s", n(), where)
}

// allRows returns each row of the tables as text, sorted.
func (d *database) allRows() (rows []string) {
	for table, columns := range randomTables {
		query := fmt.Sprintf("select '%s', coalesce(cast(%s as text), 'null') from %[1]s", table, strings.Join(columns, " as text), 'null'), coalesce(cast("))
		rows = append(rows, strings.Fields(d.exec(query))...)
	}
	slices.Sort(rows)
	return rows
}

// applyShown returns the rows as they would be if exactly what the page shows were done to them.
func (r request) applyShown(rows []string) []string {
	rows = slices.Clone(rows)
	var added []string
	for _, block := range r.plan.Steps[0].Blocks {
		if block.Table == nil {
			continue
		}
		words := strings.Fields(block.Label) // 2 rows deleted from links
		what, table := words[2], words[4]
		for _, cells := range block.Table.Rows {
			before, after := table, table
			for _, column := range randomTables[table] {
				cell := cells[slices.Index(block.Table.Columns, column)]
				now := cellText(cell.Value, "") + strings.TrimPrefix(cell.Note, "new id, now ")
				was := now
				if cell.Was != nil {
					was = string(cell.Was)
				}
				before, after = before+"|"+was, after+"|"+now
			}
			if what != "inserted" {
				i := slices.Index(rows, before)
				if i < 0 {
					r.t.Fatalf("it shows %s, which is not in %v", before, rows)
				}
				rows = slices.Delete(rows, i, i+1)
			}
			if what != "deleted" {
				added = append(added, after)
			}
		}
	}
	return slices.Sorted(slices.Values(append(rows, added...)))
}

func TestAPreviewIsTheTrueDifferenceBetweenDumps(t *testing.T) {
	onEach(t, func(d *database) {
		d.exec(`create table parents (id integer primary key, n integer);
			create table children (id integer primary key, parent integer references parents on delete cascade on update cascade, n integer);
			create table links (child integer references children on delete set null, n integer)`)
		d.trigger("spread", "after update of n on parents", "update children set n = new.n where parent = new.id; insert into links values (null, new.n)")
		random, ran := rand.New(rand.NewPCG(17, 1)), 0
		for range *statements {
			list := []string{randomStatement(random), randomStatement(random)}[:1+random.IntN(2)]
			before, r := d.allRows(), d.operators(list, "")
			want := before
			if r.err == nil {
				want = r.applyShown(before)
				ran++
			}
			d.equal(fmt.Sprint(d.allRows()), fmt.Sprint(before))
			switch {
			case r.err == nil && ran%2 == 0:
				r.run()
			case r.err == nil || strings.Contains(r.err.Error(), "no row"):
				d.exec(strings.Join(list, "; ")) // with no help from the connector
			case approval.CodeOf(r.err) != approval.CodeInvalidInput:
				d.t.Fatalf("%q: %v", list, r.err)
			}
			if got := d.allRows(); !slices.Equal(got, want) {
				d.t.Fatalf("%q\nbefore: %v\nshown:  %v\nafter:  %v", list, before, want, got)
			}
		}
		if ran < *statements/3 {
			d.t.Errorf("only %d of %d statements changed anything", ran, *statements)
		}
	})
}

var statements = flag.Int("statements", 40, "how many random changes the property test makes on each database")
