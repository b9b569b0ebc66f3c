# Runs the simulated Mac's contract, and the product, on real Macs. See docs/simulated-mac.md.
name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  contract:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, macos-15-intel, macos-26]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - run: brew install uv
      - name: Let the runner log in to itself
        run: |
          if ! sudo launchctl print system/com.openssh.sshd >/dev/null; then
            sudo launchctl enable system/com.openssh.sshd
            sudo launchctl bootstrap system /System/Library/LaunchDaemons/ssh.plist
          fi
          mkdir -p ~/.ssh
          ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/contract
          cat ~/.ssh/contract.pub >>~/.ssh/authorized_keys
          printf 'Host localhost\n  IdentityFile ~/.ssh/contract\n' >>~/.ssh/config
          ssh -o BatchMode=yes -o StrictHostKeyChecking=accept-new localhost sw_vers
      - run: scripts/test --mac localhost
