url: ${ASSENT_URL}
expiry: {decide: 36500d, confirm: 36500d}
people:
  ana@example.com: {roles: [approver, admin], groups: [finance]}
  lee@example.com: {roles: [approver], groups: [finance]}
  raj@example.com: {roles: [auditor]}
agents:
  support-bot: {key_sha256: "9088b4a78d718243409a3f238545b40f358c951d324c2cfe22397bacc22f7ec9", acts_for: ana@example.com, actions: ["*"]}
  other-bot: {key_sha256: "a741779979af22e039cfb216b71818d9ead1525d75e4a1f409ce644a4241283f", actions: [call_shop]}
connectors:
  shop:
    type: http
    base_url: http://127.0.0.1:9471
    headers: {Authorization: "Bearer ${SHOP_TOKEN}"}
notify:
  audit: {type: webhook, url: "http://127.0.0.1:9471/hook", secret: "whsec_c2VjcmV0LW9mLXRoZS10ZXN0cy13ZWJob29rcw==", actions: [refund], give_up_after: 36500d}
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
      - {if: args.order == "A-5", delay: 1ms}
