# yaml-language-server: $schema=../schema/inventory.json
# An example fleet: replace it with your own. Defaults apply first, then each host's groups, then the host itself.
defaults:
  hermes: { version: 0.19.0, commit: 3ef6bbd201263d354fd83ec55b3c306ded2eb72a }
  config:
    model: { provider: openrouter, default: anthropic/claude-sonnet-4 }
    approvals: { mode: smart, cron_mode: deny }
  env:
    OPENROUTER_API_KEY: { secret: { env: OPENROUTER_API_KEY } }
  backups: { schedule: "03:00", keep: 7 }

groups:
  macs: { keepAwake: always, signing: true }

hosts:
  studio:
    ssh: ada@studio.example.net
    admin: admin@studio.example.net
    platform: darwin-arm64
    groups: [macs]
    profiles:
      coder:
        inheritEnv: [OPENROUTER_API_KEY]
        persona: inventory/personas/coder.md
        jobs:
          digest: { schedule: "0 9 * * 1-5", prompt: Sum up yesterday's commits. }

  # Nobody logs in at this one, so its jobs start at boot.
  mini:
    ssh: ada@mini.example.net
    admin: admin@mini.example.net
    platform: darwin-x64
    groups: [macs]
    domain: system
    pmset: { autorestart: 1 }

  box1:
    ssh: box1.example.net
    user: agent
    admin: ops@box1.example.net
    platform: linux-x64
    canary: true
