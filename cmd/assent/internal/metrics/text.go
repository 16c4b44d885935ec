package metrics

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// textWriter writes Prometheus's text format. The client library would add over a megabyte to the memory of every
// server, scraped or not; the tests read the output with its parser.
type textWriter struct{ bytes.Buffer }

// labels is a set of labels written out, as a="x",b="y", so that it can key a map.
type labels string

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(name, value string) labels { return labels(name + `="` + escaper.Replace(value) + `"`) }

func (l labels) and(name, value string) labels { return l + "," + label(name, value) }

func (w *textWriter) header(name, kind, help string) {
	fmt.Fprintf(w, "# HELP assent_%[1]s %[2]s\n# TYPE assent_%[1]s %[3]s\n", name, help, kind)
}

func (w *textWriter) sample(name string, l labels, value float64) {
	if l != "" {
		l = "{" + l + "}"
	}
	fmt.Fprintf(w, "assent_%s%s %s\n", name, l, number(value))
}

func number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

type series map[labels]float64

func (w *textWriter) family(name, kind, help string, all series) {
	w.header(name, kind, help)
	for _, l := range slices.Sorted(maps.Keys(all)) {
		w.sample(name, l, all[l])
	}
}

func (w *textWriter) gauge(name, help string, value float64) {
	w.family(name, "gauge", help, series{"": value})
}

// histogram has a distribution for each set of labels.
type histogram struct {
	bounds []float64
	counts map[labels][]float64 // of the values up to each bound
	sums   series
}

func newHistogram(bounds ...float64) histogram {
	return histogram{append(bounds, math.Inf(1)), map[labels][]float64{}, series{}}
}

func (h histogram) observe(l labels, value float64) {
	if h.counts[l] == nil {
		h.counts[l] = make([]float64, len(h.bounds))
	}
	value = max(value, 0) // the clock can go back
	for i, bound := range h.bounds {
		if value <= bound {
			h.counts[l][i]++
		}
	}
	h.sums[l] += value
}

func (w *textWriter) histogram(name, help string, h histogram) {
	w.header(name, "histogram", help)
	for _, l := range slices.Sorted(maps.Keys(h.counts)) {
		for i, bound := range h.bounds {
			w.sample(name+"_bucket", l.and("le", number(bound)), h.counts[l][i])
		}
		w.sample(name+"_sum", l, h.sums[l])
		w.sample(name+"_count", l, h.counts[l][len(h.bounds)-1])
	}
}
