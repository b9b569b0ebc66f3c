# An example fleet: replace it with your own. Defaults apply first, then each host's groups, then the host itself.
defaults:
  hermes: { version: 0.19.0, commit: 3ef6bbd201263d354fd83ec55b3c306ded2eb72a }
  config:
    model: { provider: openrouter, default: anthropic/claude-sonnet-4 }
    approvals: { mode: smart, cron_mode: deny }
  env:
    OPENROUTER_API_KEY: { secret: { env: OPENROUTER_API_KEY } }

hosts:
  box1:
    ssh: box1.example.net
    user: agent
    admin: ops@box1.example.net
    platform: linux-x64
    canary: true
