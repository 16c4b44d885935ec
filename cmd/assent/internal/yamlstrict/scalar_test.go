package yamlstrict

import (
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestEachKindOfSettingIsReadOrRefused(t *testing.T) {
	for _, c := range []struct {
		target        any
		text          string
		want, refusal string
	}{
		{target: new(int8), text: "-128", want: "-128"},
		{target: new(int8), text: "128", refusal: "whole number"},
		{target: new(int), text: "010", refusal: "no leading zero"},
		{target: new(uint16), text: "65535", want: "65535"},
		{target: new(uint16), text: "-1", refusal: "whole number"},
		{target: new(float64), text: "0.5", want: "0.5"},
		{target: new(float64), text: "NaN", refusal: "expected a number"},
		{target: new(float32), text: "1e40", refusal: "expected a number"},
		{target: new(bool), text: "True", want: "true"},
		{target: new(bool), text: "yes", refusal: "true or false"},
		{target: new(time.Duration), text: "2d", want: "48h0m0s"},
		{target: new(time.Duration), text: "0s", refusal: "above zero"},
		{target: new(netip.Addr), text: "::1", want: "::1"},
		{target: new(any), text: "x", refusal: "use json.RawMessage"},
	} {
		value := reflect.ValueOf(c.target).Elem()
		err := setScalar(value, c.text, false)
		if c.refusal == "" && (err != nil || fmt.Sprint(value) != c.want) {
			t.Errorf("%q as %T: got %v and %v, want %s", c.text, c.target, value, err, c.want)
		}
		if c.refusal != "" && !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%q as %T: got the error %v, want %q in it", c.text, c.target, err, c.refusal)
		}
	}
}
