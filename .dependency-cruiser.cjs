// The layers of docs/architecture.md. Imports of types count too, except where a rule says otherwise.
const rule = (name, comment, from, to) => ({ name, comment, severity: "error", from, to });
const hostCode = "^components/(kinds\\.ts|[^/]+/host/)";

module.exports = {
  options: { tsPreCompilationDeps: true, doNotFollow: { path: "node_modules" } },
  forbidden: [
    rule("no-cycle", "No file imports itself, however indirectly.", {}, { circular: true }),
    rule(
      "engine-names-no-feature",
      "The engine is handed its kinds, and knows nothing that is built on it.",
      { path: "^src/(converge|formats|hermes|secrets|ssh)/" },
      { path: "^components/|^src/(cli|inventory|operations|pulumi|report)/|node_modules/(@pulumi|commander|listr2)" },
    ),
    rule(
      "features-below-operations",
      "A feature uses the engine. Operations and the CLI use features.",
      { path: "^components/", pathNot: "^components/resource/|component\\.ts$|^components/extras/command\\.ts" },
      { path: "^src/(cli|inventory|operations|pulumi|report)/" },
    ),
    rule(
      "only-the-top-uses-the-lists",
      "A feature never needs the list of all features.",
      { path: "^components/[^/]+/", pathNot: "^components/resource/" },
      { path: "^components/[^/]+\\.ts$" },
    ),
    rule(
      "rendering-touches-no-host",
      "Rendering is pure and offline.",
      { path: "^components/|^src/(inventory|hermes|operations/review)/", pathNot: hostCode },
      {
        path: "node_modules/ssh2|^src/ssh/(connect|pool)\\.ts|^src/converge/(index|host|observe|inspect|commit)\\.ts",
        dependencyTypesNot: ["type-only"],
      },
    ),
    rule(
      "recovery-needs-no-state",
      "Recovery works without Pulumi's state and without the secrets' sources.",
      { path: "^src/operations/recover/" },
      { path: "^src/pulumi/|^src/secrets/resolve\\.ts|node_modules/@pulumi" },
    ),
    rule(
      "one-commit",
      "Only `commit` opens a transaction.",
      { pathNot: "^src/converge/commit\\.ts|^src/operations/(inspect|unlock|recover/force-stop)\\.ts" },
      { path: "^src/converge/transaction\\.ts" },
    ),
  ],
};
