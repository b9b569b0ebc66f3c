name: hermes-fleet
description: Hermes Agent on every host in inventory/
runtime:
  name: nodejs
  options:
    typescript: false
main: stacks/index.js
stackConfigDir: stacks
# Enough for one operator. A team points this at a shared backend, or sets PULUMI_BACKEND_URL.
backend:
  url: file://./state
options:
  # Every run reads the hosts first, so `pulumi up` repairs drift.
  refresh: always
plugins:
  providers:
    - name: hermes-fleet
      path: bin
