# yaml-language-server: $schema=../schema/inventory.json
# One host for each integration. They take the defaults of fleet.yaml. Delete this file if you need none of them.

# Stand-ins, which no download will match. Put the real hash in each place that uses one.
x-sha256: &sha256 ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff
x-commit: &commit ffffffffffffffffffffffffffffffffffffffff

hosts:
  # docs/preloop.md
  governed:
    ssh: agent@governed.example.net
    platform: linux-x64
    preloop:
      url: https://preloop.example.com
      token: { secret: { env: PRELOOP_TOKEN } }

  # docs/chorus.md
  builder:
    ssh: agent@builder.example.net
    platform: linux-x64
    hermes: { version: 0.21.5, commit: *commit }
    config: { approvals: { mode: manual } }
    chorus:
      url: https://chorus.example.com
      key: { secret: { env: CHORUS_KEY } }
      version: 0.22.2
      workdir: ~/src/app

  # docs/cotal.md
  seated:
    ssh: agent@seated.example.net
    platform: linux-x64
    profiles:
      scout: { inheritEnv: [OPENROUTER_API_KEY] }
    cotal:
      version: 0.184.0
      mesh:
        space: acme
        server: tls://mesh.example.net:4222
        auth: { account: { secret: { file: ~/acme/account.json } } }
      seats:
        scout: { profile: scout, persona: inventory/personas/scout-seat.md }

  # docs/local-models.md
  offline:
    ssh: ada@offline.example.net
    admin: admin@offline.example.net
    platform: darwin-arm64
    groups: [macs]
    env: { OPENROUTER_API_KEY: null }
    localModel:
      model: { url: https://models.example.net/Qwen3.5-9B-Q4_K_M.gguf, sha256: *sha256 }
      llamaCpp: { tag: b9222, sha256: *sha256 }
      cacheType: q8_0

  batch:
    ssh: ada@batch.example.net
    platform: darwin-arm64
    env: { OPENROUTER_API_KEY: null }
    localModel:
      workload: batch
      mlx: { requirements: inventory/mlx.txt }
      cacheType: q8_0
      model:
        url: https://models.example.net/Qwen3.5-9B-mxfp4
        sha256: { config.json: *sha256, model.safetensors: *sha256, tokenizer.json: *sha256 }

  # docs/docker.md
  boxed:
    ssh: agent@boxed.example.net
    platform: linux-arm64
    hermes:
      method: docker
      commit: null
      image: nousresearch/hermes-agent@sha256:ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff

  # docs/services.md
  workshop:
    ssh: agent@workshop.example.net
    admin: ops@workshop.example.net
    platform: linux-x64
    files:
      ~/.config/git/ignore: { content: "*.log\n", mode: "644" }
    services:
      dashboard:
        command: [~/.local/bin/hermes, dashboard, --no-open, --host, 127.0.0.1, --port, "9119"]
      tidy:
        command: [/usr/bin/find, Downloads, -type, f, -mtime, "+30", -delete]
        schedule: Sun 04:00
    installers:
      ripgrep:
        asRoot: true
        create: apt-get install --yes ripgrep
        delete: apt-get remove --yes ripgrep
        check: command -v rg
