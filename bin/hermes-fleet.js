#!/usr/bin/env node
import module from "node:module";

// From Node 22 on.
module.enableCompileCache?.();
await import("../dist/bundle/cli.js");
