package stripe

import (
	"math/big"
	"testing"
)

func FuzzAnAmountIsShownAndChargedAsItWasWritten(f *testing.F) {
	f.Add("1240.5", "eur")
	f.Add("4200", "JPY")
	f.Add("4.200", "KWD")
	f.Add("500", "ISK")
	f.Fuzz(func(t *testing.T, text, currency string) {
		m, err := parseMoney(text, currency)
		if err != nil {
			return
		}
		u, _ := unitOf(m.Currency)
		written, _ := new(big.Rat).SetString(text)
		shown, _ := new(big.Rat).SetString(m.decimal())
		charged := big.NewRat(m.Minor, []int64{1, 10, 100, 1000}[u.apiDecimals])
		if written.Sign() <= 0 || written.Cmp(shown) != 0 || written.Cmp(charged) != 0 {
			t.Fatalf("%q %s is shown as %v, and charged as %v", text, currency, m, charged)
		}
	})
}
