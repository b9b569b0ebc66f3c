# The tests that take too long for every change. See docs/testing.md.
name: Slow tier

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          # One test builds the last release.
          fetch-depth: 0
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Allow the lab's user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo env "PATH=$PATH" CI=true scripts/test --full
