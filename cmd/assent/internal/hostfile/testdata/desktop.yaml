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
#   GITHUB_2_GITHUB_TOKEN  its value is in env "GITHUB_TOKEN" of "GitHub MCP"
#   GITHUB_TOKEN           its value is in argument 3 of "@acme/server-github"
#   GITHUB_TOKEN_2         its value is in env "GITHUB_TOKEN" of "@acme/server-github"
#   NOTES_KEY              its value is in the url of "notes"
#   NOTES_TOKEN            its value is in header "Authorization" of "notes"
#   NOTES_URL_SECRET       its value is in the url of "notes"
#
# Left out "approvals": it is Assent itself.
# Left out "broken": its "args" is not in the form that hosts use.
# Left out "legacy": it uses the old SSE transport, which Assent does not speak; most such servers also have a streamable HTTP address, often ending in /mcp.
connectors:
  github:
    # This was "@acme/server-github".
    type: mcp
    command: [uvx, acme-github, "--token", "${GITHUB_TOKEN}"]
    dir: "/home/ana/shop"
    env:
      GITHUB_TOKEN: ${GITHUB_TOKEN_2}
      HOME: ${HOME}
      PATH: ${PATH}
    # The host has it disabled.
    enabled: false
  github_2:
    # This was "GitHub MCP".
    # Not carried over: autoApprove.
    type: mcp
    command: [docker, run, "-i", "--rm", "-e", GITHUB_TOKEN, "ghcr.io/github/github-mcp-server"]
    dir: "/home/ana/shop"
    env:
      GITHUB_TOKEN: ${GITHUB_2_GITHUB_TOKEN}
      HOME: ${HOME}
      LOG_LEVEL: debug
      PATH: ${PATH}
      PORT: "8080"
      VERBOSE: "true"
    hide: [delete_repository]
    # read_only: no suggestion, since the server was not contacted. Import with --allow-egress to get one.
  filesystem:
    type: mcp
    command: [npx, "-y", "@modelcontextprotocol/server-filesystem", "/home/ana/Documents", "/srv/Café"]
    dir: "/home/ana/shop"
    env:
      HOME: ${HOME}
      PATH: ${PATH}
    # read_only: no suggestion, since the server was not contacted. Import with --allow-egress to get one.
  notes:
    type: mcp
    url: "https://mcp.example.com/u/${NOTES_URL_SECRET}/mcp?key=${NOTES_KEY}&format=json"
    headers:
      Authorization: Bearer ${NOTES_TOKEN}
    # read_only: no suggestion, since the server was not contacted. Import with --allow-egress to get one.
