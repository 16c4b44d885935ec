# The official filesystem server, on a folder called docs beside this file. Needs Node.js.
people:
  ana@example.com: {roles: [approver, admin]}

agents:
  editor:
    key_sha256: "0000000000000000000000000000000000000000000000000000000000000000" # from: assent key editor
    acts_for: ana@example.com
    actions: ["fs_*"]

connectors:
  fs:
    type: mcp
    command: [npx, -y, "@modelcontextprotocol/server-filesystem@2026.8.31", docs]
    env: {PATH: "${PATH}", HOME: "${HOME}"}
    egress: true
    # These run without approval. Every tool that is not listed here or under hide is guarded.
    read_only: [read_text_file, read_media_file, list_directory, search_files, get_file_info, list_allowed_directories]
    # With these out of the way, every change to a file's text comes with a diff.
    hide: [edit_file, read_file]
    not_found: ^(ENOENT|Parent directory does not exist)
    did_nothing:
      "*": ^(Access denied|Parent directory does not exist)

actions:
  # This takes the place of the action that the tool would get unasked.
  fs_write_file:
    uses: fs.write_file
    lookups:
      file:
        uses: fs.read_text_file
        with: {path: "${{ args.path }}"}
        may_be_absent: true
        # Nothing is written if the file changes, or appears, while the request waits.
        diff: {text: "${{ args.content }}"}
    summary: "${{ lookups.file == null ? 'Create' : 'Overwrite' }} ${{ args.path }}"
    rules:
      - if: args.content == "" && lookups.file != null
        refuse: "That would empty ${{ args.path }}."
        next_step: Give the file's whole new text as content.
