# Refund a Stripe payment and tell the customer, under one approval.
# Needs STRIPE_KEY and SMTP_PASSWORD in the environment. Start with a test key.
people:
  ana@example.com: {roles: [approver, admin]}

agents:
  support-bot:
    key_sha256: "0000000000000000000000000000000000000000000000000000000000000000" # from: assent key support-bot
    acts_for: ana@example.com
    actions: [refund_payment]

connectors:
  billing:
    type: stripe
    api_key: ${STRIPE_KEY}
    egress: true
  mail:
    type: email
    from: support@example.com
    smtp: {host: smtp.example.com, username: support, password: "${SMTP_PASSWORD}"}
    egress: true

actions:
  refund_payment:
    description: Refunds up to 500 EUR of a payment, and tells the customer by email.
    input:
      required: [payment, amount, email]
      properties:
        payment: {type: string, description: "The Stripe payment's id, which starts with pi_."}
        amount: {type: string, pattern: '^\d+\.\d\d$', description: "In EUR, such as 12.50."}
        email: {type: string, format: email, description: The customer's address.}
    rules:
      - if: decimal(args.amount) > 500
        refuse: "Refunds stop at 500 EUR; you asked for ${{ args.amount }}."
        next_step: Hand this case to the finance team.
    summary: "Refund ${{ args.amount }} EUR and tell ${{ args.email }}"
    steps:
      # The page shows what Stripe itself says of the customer, the card and what is left to refund.
      - uses: billing.refund
        with:
          payment_intent: "${{ args.payment }}"
          amount: "${{ args.amount }}"
          currency: EUR # refuses a payment in any other, so that the limit and the mail are true
          reason: requested_by_customer
      # This runs only once the refund has succeeded. If the mail is refused, the request is
      # partial, and preparing it again with the same arguments asks only for the mail.
      - uses: mail.send
        with:
          to: ["${{ args.email }}"]
          subject: Your refund
          text: "We have refunded ${{ args.amount }} EUR. It can take ten working days to reach you."
