//go:build outside

package e2e

import (
	"fmt"
	"sync"
	"testing"

	. "github.com/assent/assent/cmd/assent/testdata/fixture"
)

func TestRacingPreparesOnTwoReplicasNeverPassABudget(t *testing.T) {
	const prepares, fit = 200, 80 // 81 would be 1012.50
	a, _, _ := installReplica(t)
	a.Edit("people:\n", "budgets:\n  refunds: {actions: [call_shop], sum: args.json.amount, per: 24h, max: \"1012.49\"}\npeople:\n")
	bots := []Agent{a.Start().Agent(BotKey), newReplica(a).Start().Agent(BotKey)}
	replies := make([]Reply, prepares)
	var racers sync.WaitGroup
	for i := range replies {
		racers.Go(func() {
			replies[i], _ = bots[i%2].Try(t.Context(), "prepare_call_shop", fmt.Sprintf(`{"method": "POST", "path": "/%d", "json": {"amount": "12.50"}}`, i))
		})
	}
	racers.Wait()
	counts := map[string]int{}
	for _, r := range replies {
		counts[r.Status+" "+string(r.Error.Code)]++
	}
	Equal(t, "replies", fmt.Sprint(counts), fmt.Sprint(map[string]int{"pending ": fit, "error refused": prepares - fit}))
	for _, bot := range bots {
		Contains(t, bot.Call("list_requests", `{}`).Text, fmt.Sprint(`"total":`, fit))
		Contains(t, bot.Call("prepare_call_shop", ARefund).Error.Message, "12.49")
	}
	a.Verified()
}
