// Run by the command plugin, for one installer on one host. Stacks keep this path in their state.
await import("../dist/src/pulumi/installer/main.js");
