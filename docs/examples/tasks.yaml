# Changes in a task tracker. Needs TRACKER_TOKEN in the environment.
people:
  ana@example.com: {roles: [approver, admin]}

agents:
  planner:
    key_sha256: "0000000000000000000000000000000000000000000000000000000000000000" # from: assent key planner
    acts_for: ana@example.com
    actions: ["*"]

connectors:
  tracker:
    type: http
    base_url: https://tracker.example.com/api
    headers:
      Authorization: Bearer ${TRACKER_TOKEN}
    egress: true

x-id: &id {type: string, maxLength: 40, description: "The task's id, such as T-12."}

# The approver sees the task's real title, and nothing runs if somebody edits the task meanwhile.
x-on-a-task: &on-a-task
  input:
    required: [task]
    properties: {task: *id}
  lookups:
    task:
      uses: tracker.request
      with: {method: GET, path: "/tasks/${{ args.task }}"}
      show: [title, status, assignee]
      pin: [version]
  target: "task ${{ args.task }}"

actions:
  create_task:
    description: Adds a task to the tracker.
    input:
      required: [title]
      properties:
        title: {type: string, minLength: 1, maxLength: 200}
        due: {type: string, format: date}
    summary: "Create the task “${{ args.title }}”"
    target: "${{ args.title }}"
    steps:
      - uses: tracker.request
        with:
          method: POST
          path: /tasks
          json: {title: "${{ args.title }}", due: "${{ args.?due }}"} # with ?, an absent value is left out

  assign_task:
    <<: *on-a-task
    description: Gives a task to somebody.
    input:
      required: [task, assignee]
      properties:
        task: *id
        assignee: {type: string, format: email}
    summary: "Assign “${{ lookups.task.title }}” to ${{ args.assignee }}"
    steps:
      - uses: tracker.request
        with:
          method: PATCH
          path: "/tasks/${{ args.task }}"
          # Sending the version lets the tracker refuse an edit that slips in after Assent's own check.
          json: {assignee: "${{ args.assignee }}", version: "${{ lookups.task.version }}"}

  complete_task:
    <<: *on-a-task
    description: Marks a task as done.
    rules:
      - if: lookups.task.status == "done"
        refuse: "“${{ lookups.task.title }}” is already done."
        next_step: Tell the user.
    summary: "Complete “${{ lookups.task.title }}”"
    steps:
      - uses: tracker.request
        with:
          method: PATCH
          path: "/tasks/${{ args.task }}"
          json: {status: done, version: "${{ lookups.task.version }}"}
        # If the reply is lost, Assent reads the task again to find out.
        reconcile: {lookup: task, happened: current.status == "done"}

  delete_task:
    <<: *on-a-task
    description: Deletes a task for good.
    summary: "Delete the task “${{ lookups.task.title }}”"
    steps:
      - uses: tracker.request
        with: {method: DELETE, path: "/tasks/${{ args.task }}"}
        reconcile: {lookup: task, happened: current == null}
