# The benchmark's job. The Go program adds url, listen and, for replicas, database.
limits: {open_requests: 100000, prepares_per_minute: 100000000, batch_items_per_minute: 100000}

people:
  ana@example.com: {roles: [approver]}

agents:
  bot:
    key_sha256: ${KEY_SHA256}
    actions: [refund]

connectors:
  shop:
    type: http
    base_url: ${SINK}

actions:
  refund:
    input:
      required: [order, amount, email]
      properties:
        order: {type: string}
        amount: {type: string, pattern: '^\d+\.\d\d$'}
        email: {type: string, format: email}
    summary: "Refund ${{ args.amount }} EUR for order ${{ args.order }}"
    target: "${{ args.order }}"
    steps:
      - name: refund
        uses: shop.request
        with:
          method: POST
          path: "/orders/${{ args.order }}/refund"
          json: {amount: "${{ args.amount }}"}
      - name: mail
        uses: shop.request
        with:
          method: POST
          path: /mail
          json: {to: "${{ args.email }}", text: "We have refunded ${{ args.amount }} EUR."}
