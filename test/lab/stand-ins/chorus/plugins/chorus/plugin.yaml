name: chorus
kind: standalone
description: A stand-in that connects as Chorus's plugin does, and takes no work.
