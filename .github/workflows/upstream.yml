# Installs upstream's latest release and the tip of its main branch with its own installer,
# which the tests know only through a stand-in.
name: Upstream

on:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  install:
    strategy:
      fail-fast: false
      matrix:
        pin: [latest, main]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      PULUMI_CONFIG_PASSPHRASE: ""
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          cache: npm
      - uses: pulumi/actions@v6
      - run: npm ci
      - name: Make an account for the agent, reached over SSH
        run: |
          sudo useradd --create-home --shell /bin/bash agent
          sudo loginctl enable-linger agent
          # The runner's image points every login at the runner's own folders.
          sudo sed -i '/^XDG_/d' /etc/environment
          sudo systemctl start ssh
          mkdir -p ~/.ssh
          ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
          sudo install -d -o agent -m 700 /home/agent/.ssh
          sudo install -o agent -m 600 ~/.ssh/id_ed25519.pub /home/agent/.ssh/authorized_keys
          ssh -o BatchMode=yes -o StrictHostKeyChecking=accept-new agent@localhost true
      - name: Declare the host, and pin its release
        env:
          PIN: ${{ matrix.pin }}
        run: |
          rm -r inventory && mkdir inventory
          cat >inventory/fleet.yaml <<END
          hosts:
            runner:
              ssh: agent@localhost
              platform: linux-x64
              hermes: { version: 0.19.0, commit: 3ef6bbd201263d354fd83ec55b3c306ded2eb72a }
              config:
                model: { provider: custom, default: none, base_url: "http://127.0.0.1:9/v1" }
              env:
                API_SERVER_KEY: { secret: { command: [cat, "$RUNNER_TEMP/api-key"] } }
          END
          openssl rand -hex 24 >"$RUNNER_TEMP/api-key"
          bin/hermes-fleet.js pin "$PIN"
      - run: bin/hermes-fleet.js up --yes
      - run: bin/hermes-fleet.js status
      - run: bin/hermes-fleet.js drift
      - name: Show the gateway's log
        if: failure()
        run: sudo journalctl --no-pager --lines 200 _SYSTEMD_USER_UNIT=hermes-fleet-gateway.service
