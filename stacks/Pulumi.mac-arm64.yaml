config:
  hermes-fleet:platforms: [darwin-arm64]
