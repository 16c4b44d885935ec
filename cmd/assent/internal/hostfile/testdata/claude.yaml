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
#   API_2_TEAM   its value is in env "TEAM" of "api" of the project "/home/ana/shop"
#   API_API_KEY  its value is in header "X-Api-Key" of "api"
#   TEAM         the host reads it from its environment too
#
# Left out "guard": it is Assent itself.
connectors:
  api:
    # API_URL is not set here, so its default is used.
    # API_KEY is not set here, so its default is used.
    type: mcp
    url: "https://api.example.com/mcp"
    headers:
      X-Api-Key: ${API_API_KEY}
      X-Team: ${TEAM}
    # read_only: no suggestion, since the server was not contacted. Import with --allow-egress to get one.
  api_2:
    # This was "api" of the project "/home/ana/shop".
    type: mcp
    command: [node, "/home/ana/shop/server.js"]
    dir: "/home/ana/shop"
    env:
      HOME: ${HOME}
      PATH: ${PATH}
      TEAM: ${API_2_TEAM}
    # read_only: no suggestion, since the server was not contacted. Import with --allow-egress to get one.
  mcp_prepare:
    # This was "prepare" of the project "/home/ana/shop".
    type: mcp
    command: [python, "-m", orders]
    dir: "/home/ana/shop"
    env:
      HOME: ${HOME}
      PATH: ${PATH}
    # The host has it disabled.
    enabled: false
