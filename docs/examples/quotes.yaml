# Quote and send, under one approval. Needs SALES_TOKEN in the environment.
people:
  ana@example.com: {roles: [approver, admin]}

agents:
  sales-bot:
    key_sha256: "0000000000000000000000000000000000000000000000000000000000000000" # from: assent key sales-bot
    acts_for: ana@example.com
    actions: [send_quote]

connectors:
  sales:
    type: http
    base_url: https://sales.example.com/api
    headers:
      Authorization: Bearer ${SALES_TOKEN}
    egress: true

actions:
  send_quote:
    description: Creates a quote for an existing customer, and sends it to them.
    input:
      required: [email, product, quantity]
      properties:
        email: {type: string, format: email, description: The customer's address.}
        product: {type: string, maxLength: 40, description: The product's code.}
        quantity: {type: integer, minimum: 1}
        discount: {type: number, minimum: 0, maximum: 100, default: 0, description: In percent.}
    lookups:
      search:
        uses: sales.request
        with: {method: GET, path: /customers, query: {email: "${{ args.email }}"}}
      customer:
        uses: sales.request
        with: {method: GET, path: "/customers/${{ lookups.search.customers[0].id }}"}
        show: [name]
        pin: [email, max_discount]
        labels: {max_discount: Largest discount (%)}
    rules:
      - if: size(lookups.search.customers) != 1
        refuse: "${{ size(lookups.search.customers) }} customers have the address ${{ args.email }}."
        next_step: Ask the user which customer they mean.
      - if: args.discount > lookups.customer.max_discount
        refuse: "${{ lookups.customer.name }} may get at most ${{ lookups.customer.max_discount }}% off; you asked for ${{ args.discount }}%."
        next_step: "Offer ${{ lookups.customer.max_discount }}% or less."
    summary: "Quote ${{ args.quantity }} × ${{ args.product }} to ${{ lookups.customer.name }} at ${{ args.discount }}% off"
    target: "customer ${{ lookups.customer.id }}"
    steps:
      - name: create
        title: Create the quote
        uses: sales.request
        with:
          method: POST
          path: /quotes
          json:
            customer: "${{ lookups.customer.id }}"
            product: "${{ args.product }}"
            quantity: "${{ args.quantity }}"
            discount: "${{ args.discount }}"
      - name: send
        title: Send it to the customer
        uses: sales.request
        with:
          method: POST
          path: "/quotes/${{ steps.create.result.id }}/send"
          json: {to: "${{ lookups.customer.email }}"}
