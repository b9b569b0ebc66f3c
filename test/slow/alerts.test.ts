// A real Prometheus on loopback reads our metrics from a real textfile collector and a real Pushgateway.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { freePort } from "../lab/free-port.js";
import { exits, gatewayUnit, read, useFleet } from "../support/fleet.js";
import { checkout } from "../support/project.js";

const fleet = useFleet();
const patience = { timeout: 90_000, interval: 500 };

async function serve(program: string, ...args: string[]): Promise<string> {
  const address = `127.0.0.1:${await freePort()}`;
  const child = spawn(program, [`--web.listen-address=${address}`, ...args], {
    cwd: fleet.project.root,
    stdio: "ignore",
  });
  await once(child, "spawn");
  onTestFinished(() => void child.kill("SIGKILL"));
  await expect.poll(async () => (await fetch(`http://${address}/metrics`)).ok, patience).toBe(true);
  return address;
}

test("the rule for a stopped gateway fires and resolves, and the operator is told of each change once", async () => {
  const { project, hosts } = fleet;
  await exits(0, project.fleet("up", "--yes"));
  project.write("metrics/.keep", "");
  const textfile = await serve(
    "prometheus-node-exporter",
    ...["--collector.disable-defaults", "--collector.textfile", "--collector.textfile.directory=metrics"],
  );
  const push = await serve("prometheus-pushgateway", "--persistence.file=");

  // The shipped rules, but for their minutes of patience, which promtool tests.
  const rules = parse(readFileSync(join(checkout, "prometheus/alerts.yml"), "utf8"));
  for (const rule of rules.groups[0].rules) rule.for = "1s";
  project.write("alerts.yml", stringify(rules));
  const scrapes = Object.entries({ textfile, push }).map(([name, address]) => ({
    job_name: name,
    honor_labels: true,
    static_configs: [{ targets: [address] }],
  }));
  const global = { scrape_interval: "1s", evaluation_interval: "1s" };
  project.write("prometheus.yml", stringify({ global, rule_files: ["alerts.yml"], scrape_configs: scrapes }));
  const prometheus = await serve("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=series");

  async function series(query: string, ...labels: string[]): Promise<string[]> {
    const { data } = await (await fetch(`http://${prometheus}/api/v1/query?${new URLSearchParams({ query })}`)).json();
    return data.result.map(({ metric }) => labels.map((label) => metric[label]).join(" ")).sort();
  }
  const firing = () => series('ALERTS{alertstate="firing"}', "alertname", "job", "host");

  const notify = ["--notify", 'echo "$HERMES_FLEET_EXIT_CODE" >>told', "--notify-on-change", "notified.json"];
  async function publish(command: string, code: number): Promise<void> {
    const { stdout } = await exits(code, project.fleet(command, "--format", "prometheus", ...notify));
    project.write("metrics/new", stdout);
    renameSync(join(project.root, "metrics/new"), join(project.root, `metrics/${command}.prom`));
    const pushed = await fetch(`http://${push}/metrics/job/hermes-fleet/command/${command}`, {
      method: "PUT",
      body: stdout,
    });
    expect(pushed.status, await pushed.text()).toBe(200);
  }

  await publish("status", 0);
  await publish("drift", 0);
  await expect
    .poll(() => series("hermes_fleet_gateway_up == 1 or hermes_fleet_host_drifted == 0", "job", "command"), patience)
    .toEqual(["hermes-fleet drift", "hermes-fleet status", "textfile drift", "textfile status"]);
  await expect.poll(firing, patience).toEqual([]);

  await read(hosts[0], `systemctl --user stop ${gatewayUnit}`);
  await publish("status", 1);
  await publish("status", 1);
  await expect.poll(firing, patience).toEqual(["HermesGatewayDown hermes-fleet h1", "HermesGatewayDown textfile h1"]);

  await exits(0, project.fleet("up", "--yes"));
  await publish("status", 0);
  await expect.poll(firing, patience).toEqual([]);

  project.write("inventory/fleet.yaml", "hosts: [");
  await publish("status", 1);
  await expect.poll(firing, patience).toEqual(["HermesFleetRunFailed hermes-fleet ", "HermesFleetRunFailed textfile "]);
  expect(await series("hermes_fleet_gateway_up", "job")).toEqual([]);
  expect(readFileSync(join(project.root, "told"), "utf8")).toBe("1\n0\n1\n");
});
