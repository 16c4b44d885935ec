package approval

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestAFileInTheArgumentsIsStoredOnceAndReadsBackExactly(t *testing.T) {
	t.Parallel()
	random := rand.NewChaCha8([32]byte{})
	file, other := make([]byte, 100_000), make([]byte, 100_000)
	_, _ = random.Read(file)
	_, _ = random.Read(other)
	encoded := base64.StdEncoding.EncodeToString(file)
	wrap := func(width int, lineBreak string) string {
		return string(bytes.Join(slices.Collect(slices.Chunk([]byte(encoded), width)), []byte(lineBreak)))
	}
	for name, c := range map[string]struct {
		argument string
		once     bool
	}{
		"on one line":           {encoded, true},
		"with a last break":     {encoded + "\n", true},
		"as base64(1) wraps it": {wrap(76, "\n") + "\n", true},
		"as PEM on Windows":     {wrap(64, "\r\n") + "\r\n", true},
		"wrapped unevenly":      {encoded[:4] + "\n" + encoded[4:], false},
		"after a break":         {"\n" + encoded, false},
		"another file":          {strings.ToLower(encoded), false},
	} {
		t.Run(name, func(t *testing.T) {
			arguments, err := Encode(map[string]any{
				"a/~b": []any{"", "<é\u2028>", json.Number("1.50"), map[string]string{"content": c.argument, "": "content"}},
			})
			if err != nil {
				t.Fatal(err)
			}
			plan := &Plan{Arguments: arguments, Steps: []PlanStep{{}, {Files: []File{{Data: other}, {Data: file}}}}}
			frozen, err := freeze(plan)
			if err != nil {
				t.Fatal(err)
			}
			if ratio := float64(len(frozen.data)) / float64(len(file)+len(other)); c.once && ratio > 1.34 {
				t.Errorf("the plan takes %.2f times its files", ratio)
			}
			var stored storedPlan
			if err := Decode(frozen.data, &stored); err != nil {
				t.Fatal(err)
			}
			read, err := stored.restoreFiles()
			if err != nil || !bytes.Equal(read.Arguments, arguments) || !bytes.Equal(plan.Arguments, arguments) {
				t.Fatalf("the arguments read back as %.200s (%v), want %.200s", read.Arguments, err, arguments)
			}
			if got := read.Steps[1].Files[1].Data; !bytes.Equal(got, file) {
				t.Errorf("the file reads back as %.20x, want %.20x", got, file)
			}
		})
	}
}
