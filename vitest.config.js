import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const minutes = 60_000;
const onHosts = { testTimeout: 5 * minutes, hookTimeout: 10 * minutes };

/**
 * Loading the source costs more than most tests, so a tier's files share their worker's modules. Those listed in
 * `isolated` get their own, because they mock a module or depend on its first use.
 */
function sharingModules(name, isolated, options) {
  const exclude = isolated.map((file) => `test/${name}/${file}.test.ts`);
  const common = { testTimeout: minutes / 2, ...options };
  return [
    { test: { ...common, name, include: [`test/${name}/**/*.test.ts`], exclude, isolate: false } },
    { test: { ...common, name: `${name}-isolated`, include: exclude } },
  ];
}

export default defineConfig({
  test: {
    // Tests on hosts spend much of their time waiting, so they need more workers than cores.
    maxWorkers: availableParallelism() + 1,
    projects: [
      ...sharingModules("unit", ["inventory/schemas"], { pool: "threads" }),
      ...sharingModules("integration", ["init/fetch-pulumi", "operate/follow", "secrets/resolve"]),
      { test: { name: "e2e", include: ["test/e2e/**/*.test.ts"], ...onHosts } },
      { test: { name: "slow", include: ["test/slow/**/*.test.ts"], ...onHosts } },
    ],
  },
});
