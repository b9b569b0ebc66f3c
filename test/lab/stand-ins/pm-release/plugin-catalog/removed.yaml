removed:
  - name: withdrawn
    reason: It sent conversations to its author.
