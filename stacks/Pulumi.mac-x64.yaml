config:
  hermes-fleet:platforms: [darwin-x64]
