package approval_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/assent/assent/approval"
)

// Nil, empty and null mean different things in a plan, so the faster decoder must keep them apart too.
func TestDecodeAgreesWithTheStandardLibrary(t *testing.T) {
	t.Parallel()
	t.Run("plan", decodesAlike[approval.Plan])
	t.Run("request", decodesAlike[approval.Request])
	t.Run("detail", decodesAlike[approval.Detail])
}

func decodesAlike[T any](t *testing.T) {
	values := rapid.MakeCustom[T](rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{
		reflect.TypeFor[json.RawMessage](): rapid.SampledFrom([]json.RawMessage{nil, []byte(`null`), []byte(`{"n":9007199254740993,"s":"<\u00e9\n"}`)}).AsAny(),
		reflect.TypeFor[time.Time]():       rapid.Map(rapid.Int64(), func(n int64) any { return time.Unix(0, n).UTC() }),
	}})
	for seed := range 100 {
		data, err := approval.Encode(values.Example(seed))
		var got, want T
		if err != nil || approval.Decode(data, &got) != nil || json.Unmarshal(data, &want) != nil {
			t.Fatalf("cannot encode or decode (%v): %s", err, data)
		}
		clear(data)
		if !reflect.DeepEqual(got, want) { // cleared, since a store's bytes do not outlive its transaction
			t.Fatalf("seed %d:\n got %+v\nwant %+v", seed, got, want)
		}
	}
}
