import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const minutes = 60_000;
const onHosts = { testTimeout: 5 * minutes, hookTimeout: 10 * minutes };

export default defineConfig({
  test: {
    // Tests on hosts spend much of their time waiting, so they need more workers than cores.
    maxWorkers: availableParallelism() + 1,
    projects: [
      { test: { name: "unit", include: ["test/unit/**/*.test.ts"], testTimeout: minutes / 2 } },
      { test: { name: "e2e", include: ["test/e2e/**/*.test.ts"], ...onHosts } },
      { test: { name: "slow", include: ["test/slow/**/*.test.ts"], ...onHosts } },
    ],
  },
});
