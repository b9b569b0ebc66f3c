import { expect, onTestFinished, test } from "vitest";
import { loadInventory } from "../../../src/inventory/load.js";
import { settingsOf } from "../../../src/operations/review/provenance.js";
import { Project } from "../../support/project.js";

test("each value has the line that won, or is marked as a default", () => {
  const project = new Project();
  onTestFinished(() => project.remove());
  project.write(
    "inventory/common.yaml",
    `defaults:
      hermes: { version: 0.19.0, method: pypi }
      config: { model: { default: a, provider: p }, old: 1 }
      gateway: { drainLimit: 1m }
      env: { A: { secret: { env: B } } }
groups:
      big: { config: { model: { default: b } } }`,
  );
  project.write(
    "inventory/hosts.yaml",
    `hosts:
      box:
        ssh: agent@box.example.net
        platform: linux-x64
        groups: [big]
        gateway: { drainLimit: null }
        config: { old: null, "a.b": { api_key: typed-marker-0123456789 } }`,
  );
  const [settings] = settingsOf(project.root, loadInventory(project.root).hosts);
  const found = settings.map((one) => [one.key, [one.value, one.default ? "default" : `${one.file}:${one.line}`]]);
  expect(Object.fromEntries(found)).toMatchObject({
    ssh: ["agent@box.example.net", "inventory/hosts.yaml:3"],
    "hermes.version": ["0.19.0", "inventory/common.yaml:2"],
    "hermes.home": ["~/.hermes", "default"],
    "config.model.provider": ["p", "inventory/common.yaml:3"],
    "config.model.default": ["b", "inventory/common.yaml:7"],
    "config.old": [null, "inventory/hosts.yaml:7"],
    'config."a.b".api_key': ["[redacted]", "inventory/hosts.yaml:7"],
    "gateway.drainLimit": ["5m", "default"],
    "env.A": ["(secret from environment variable B)", "inventory/common.yaml:5"],
  });
});
