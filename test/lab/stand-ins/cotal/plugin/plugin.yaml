name: cotal
kind: platform
version: 0.0.0
description: A stand-in for Cotal's platform. It connects, and carries no messages.
