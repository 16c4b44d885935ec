package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/assent/assent/actions/tools"
)

var newFixture = flag.Bool("new-fixture", false, "write the fixture of the current stored format into testdata/stores")

// Nothing in a fixture may depend on where it was made, or run out within a century.
var fixtureConfig = fmt.Sprintf(`url: ${ASSENT_URL}
expiry: {decide: 36500d, confirm: 36500d}
people:
  ana@example.com: {roles: [approver, admin], groups: [finance]}
  lee@example.com: {roles: [approver], groups: [finance]}
  raj@example.com: {roles: [auditor]}
agents:
  support-bot: {key_sha256: %q, acts_for: ana@example.com, actions: ["*"]}
  other-bot: {key_sha256: %q, actions: [call_shop]}
connectors:
  shop:
    type: http
    base_url: http://%[3]s
    headers: {Authorization: "Bearer ${SHOP_TOKEN}"}
notify:
  audit: {type: webhook, url: "http://%[3]s/hook", secret: %[4]q, actions: [refund], give_up_after: 36500d}
actions:
  call_shop: {uses: shop.request}
  hurried: {uses: shop.request, rules: [{expires_in: 1ms}]}
  pinned:
    input: {properties: {order: {type: string}}}
    lookups:
      order: {uses: shop.request, with: {method: GET, path: /orders}, pin: [refund]}
    steps: [{uses: shop.request, with: {method: POST, path: /orders}}]
  refund:
    input:
      required: [order, amount, then]
      properties: {order: {type: string}, amount: {type: string}, then: {type: string}}
    summary: "Refund ${{ args.amount }} EUR for order ${{ args.order }}"
    target: "${{ args.order }}"
    editable: [amount]
    steps:
      - name: pay
        uses: shop.request
        with: {method: POST, path: "/orders/${{ args.order }}", json: {amount: "${{ args.amount }}"}}
      - name: tell
        uses: shop.request
        with: {method: POST, path: "/${{ args.then }}", json: {refund: "${{ steps.pay.result.refund }}"}}
    rules:
      - {if: double(args.amount) > 5000.0, refuse: Refunds stop at 5000 EUR.}
      - {if: double(args.amount) > 500.0, approvals: 2, from: [finance]}
`, tools.KeyHash(botKey), tools.KeyHash(otherKey), fixtureShop, hookSecret)

func refundThen(order, amount, then string) string {
	return fmt.Sprintf(`{"order": %q, "amount": %q, "then": %q, "agent_note": "Zoë’s parcel arrived broken."}`, order, amount, then)
}

// liveThroughEverything leaves a killed server, with a request in every state.
func (s *server) liveThroughEverything() {
	bot, first, second := s.start().agent(botKey), s.person(ana), s.person(lee)
	s.invite(raj)

	done := bot.prepare("refund", refundThen("A-1", "900.00", "tell"))
	first.edit(done, "arg.amount", "800.00").press("Approve", "reason", "Less the postage.")
	second.approve(done)
	bot.confirm(done)
	perform(bot, second, "call_shop", post("/refuse"))
	perform(bot, second, "call_shop", post("/break"))
	perform(bot, second, "pinned", `{"order": "A-2"}`)
	perform(bot, second, "refund", refundThen("A-3", "30.00", "refuse"))
	second.open(perform(bot, second, "call_shop", `{"method": "PUT", "path": "/break"}`).URL).press("It happened", "reason", "I looked.")
	first.open(perform(bot, second, "call_shop", post("/private")).URL).press("Erase for good", "reason", "They asked.").is(http.StatusOK)
	second.open(bot.prepare("call_shop", post("/denied")).URL).press("Deny", "reason", "Not this one.")
	bot.call("cancel_request", fmt.Sprintf(`{"token": %q}`, bot.prepare("call_shop", post("/cancelled")).Token))
	bot.call("prepare_hurried", post("/expired"))
	bot.call("prepare_refund", refundThen("A-4", "9000.00", "tell"))
	second.approve(bot.prepare("refund", refundThen("A-5", "50.00", "tell")))
	second.approve(bot.prepare("refund", refundThen("A-6", "600.00", "tell")))
	s.succeeds("stop-switch", "on", "--agent", "other-bot")
	s.write("receipt.jsonl", first.open(done.URL).follow("Download a receipt").source)
	s.write("key", first.open("/checkpoint/key").source)

	slow, calls := bot.prepare("call_shop", post("/slow")), s.shop.count()
	second.approve(slow)
	bot.confirmInBackground(slow)
	eventually(s.t, "the shop gets the call", func() bool { return s.shop.count() > calls })
	s.write("checkpoint", first.open("/checkpoint").source)
	s.kill()
	s.write("log.jsonl", s.succeeds("export"))
	s.succeeds("compact")
}

func TestTheCurrentFormatHasAFixture(t *testing.T) {
	s := install(t)
	folder := filepath.Join(fixtures, "format-"+currentFormat(t))
	if _, err := os.Stat(folder); !*newFixture {
		if err != nil {
			t.Fatalf("%v; make it with: go test ./cmd/assent -run HasAFixture -new-fixture", err)
		}
		return
	}
	s.write("assent.yaml", fixtureConfig)
	s.openFixtureShop()
	s.liveThroughEverything()

	var packed bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	fmt.Fprint(zip, s.read("assent-data/"+storeFile))
	check(t, zip.Close())
	held, err := json.MarshalIndent(s.holdings(), "", " ")
	check(t, err)

	check(t, os.Mkdir(folder, 0o755)) // which never replaces a fixture
	s.write(storeFile+".gz", packed.String())
	s.write("holdings.json", string(held)+"\n")
	for _, name := range []string{
		"assent.yaml", storeFile + ".gz", "assent-data/" + logKeyFile, "assent-data/" + accountKeyFile, "holdings.json", "log.jsonl", "receipt.jsonl", "checkpoint", "key",
	} {
		check(t, os.WriteFile(filepath.Join(folder, filepath.Base(name)), []byte(s.read(name)), 0o644))
	}
}
