// How long real Hermes takes to start in each sandbox, beside one that has none, interleaved.
// usage: scripts/bench sandbox [ROUNDS]
import { output, startLab } from "../test/lab/index.js";
import { fleet } from "./support/commands.js";
import { atMost, printTable, Samples } from "./support/measure.js";
import { projectOn } from "./support/work.js";

const [rounds = 9] = process.argv.slice(2).map(Number);
const levels = { off: "off", guarded: "guarded", "strict, with network": { network: ["example.com"] } };
const names = Object.keys(levels);
const lab = await startLab({ hosts: names.length });
const project = projectOn(lab, "0.19.0");
lab.hosts.forEach(({ name }, index) => (project.inventory.hosts[name].sandbox = levels[names[index]]));
project.declare();

// Runs on the host, and prints the seconds from the start of the unit to the API's first answer.
const start = `python3 - <<'END'
import subprocess, time, urllib.request
def unit(verb): subprocess.run(["systemctl", "--user", verb, "hermes-fleet-gateway.service"], check=True)
unit("stop")
began = time.monotonic()
unit("start")
while time.monotonic() - began < 120:
    try:
        urllib.request.urlopen("http://127.0.0.1:8642/health", timeout=5).read()
        print(time.monotonic() - began)
        break
    except OSError:
        time.sleep(0.02)
else:
    raise SystemExit("the gateway did not answer")
END`;

try {
  await fleet(project, "up", "--yes");
  const samples = new Samples();
  for (let round = 0; round < rounds; round++) {
    for (const [index, name] of names.entries()) {
      samples.add(name, { seconds: Number(await output(lab.hosts[index].run(start))) });
    }
  }
  samples.print("The start of real Hermes 0.19.0's gateway");
  const ratios = names
    .slice(1)
    .map((name) => atMost(`${name}, times a start with off`, samples.ratio(name, "off"), 1.1));
  printTable("Targets", ratios);
} finally {
  project.remove();
  await lab.stop();
}
