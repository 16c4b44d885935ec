# From "/home/ana/shop/.vscode/mcp.json". Put these under the connectors: of assent.yaml, and run assent check.
# Then remove them from the host, or its agent can still go around Assent.
#
# A connector that runs a program or reaches another machine can send your data anywhere, so it stays off
# until it has egress: true. Add that line where you agree, or import again with --allow-egress.
#
# Every tool needs a person's approval, unless you list it under read_only. A suggested list is only what the
# server claims of itself: keep just the tools that you would let an agent call unwatched.
# An error from a guarded tool leaves its outcome unknown, unless did_nothing matches it; see docs/mcp.md.
#
# Export these where Assent runs. Each stands for just the text in its place, which is not printed here.
# Their values are blanked out of results, so write out in the config any that is no secret:
#   AWS_REGION          the host reads it from its environment too
#   CONFIG_PYTHON_PATH  what the host fills in for "${config:python.path}"
#   DB_KEY              its value is in "/home/ana/shop/.env", the envFile of "db"
#   DB_PASSWORD         what the host asks for as "db-password"
#   TICKETS_BASIC_AUTH  the base64 of the USER:PASSWORD in the url of "tickets"
connectors:
  db:
    type: mcp
    command: ["/home/ana/shop/tools/bin/db-server", "--schema", "/home/ana/shop/schema.sql", "postgres://app:${DB_PASSWORD}@localhost/shop"]
    dir: "/home/ana/shop/tools"
    env:
      CACHE: "/home/ana/.cache"
      DB_KEY: ${DB_KEY}
      DB_PORT: "5432"
      HOME: ${HOME}
      PATH: ${PATH}
      PYTHON: ${CONFIG_PYTHON_PATH}
      REGION: ${AWS_REGION}
    # read_only: no suggestion, since the server was not contacted. Import with --allow-egress to get one.
  tickets:
    type: mcp
    url: "https://tickets.example.com/mcp"
    headers:
      Authorization: Basic ${TICKETS_BASIC_AUTH}
    # read_only: no suggestion, since the server was not contacted. Import with --allow-egress to get one.
