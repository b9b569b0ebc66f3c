config:
  hermes-fleet:platforms: [linux-x64, linux-arm64]
