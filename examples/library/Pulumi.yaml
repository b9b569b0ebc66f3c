name: library-example
description: Hermes on a machine that the same program makes
runtime: nodejs
options:
  refresh: always
plugins:
  providers:
    - name: hermes-fleet
      path: node_modules/hermes-fleet/bin
