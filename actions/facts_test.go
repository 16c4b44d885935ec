package actions

import (
	"strings"
	"testing"

	"github.com/assent/assent/actions/expr"
	"github.com/assent/assent/approval"
)

func TestALongPinnedValueIsComparedWhereItChanged(t *testing.T) {
	rows, lines := strings.Repeat(`{"id":0},`, 60), strings.Repeat(`line\n`, 120)
	lastLines := "…" + strings.Repeat("line\n", 8)
	for _, c := range []struct {
		was, now string
		want     approval.Difference
	}{
		{`[1,2]`, `[1,3]`, approval.Difference{Label: "data", Was: `[1,2]`, Now: `[1,3]`}},
		{`[` + rows + `{"id":1}]`, `[` + rows + `{"id":2}]`, approval.Difference{Label: "data[60]", Was: `{"id":1}`, Now: `{"id":2}`}},
		{`[` + rows + `1]`, `[` + rows + `1,null]`, approval.Difference{Label: "data[61]", Was: "(not there)", Now: "null"}},
		{`{"a":[` + rows + `1]}`, `{"a":[` + rows + `1],"b":2}`, approval.Difference{Label: "data.b", Was: "(not there)", Now: "2"}},
		{`"` + lines + `old"`, `"` + lines + `new"`, approval.Difference{Label: "data", Was: lastLines + "old", Now: lastLines + "new"}},
	} {
		was, _ := expr.Decode([]byte(`{"data":` + c.was + `}`))
		now, _ := expr.Decode([]byte(`{"data":` + c.now + `}`))
		got, differs := compare(was, now, narrowToChange(was, now, "data"))
		if !differs || got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
