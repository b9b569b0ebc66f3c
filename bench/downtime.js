// How long real Hermes is away during a config change and an update, beside a bare `systemctl restart`, interleaved.
// usage: scripts/bench downtime [ROUNDS]
import { hermesReleases, output, startIndex, startLab } from "../test/lab/index.js";
import { fleet } from "./support/commands.js";
import { atMost, printTable, Samples } from "./support/measure.js";
import { declareRestart, projectOn } from "./support/work.js";

const [rounds = 3] = process.argv.slice(2).map(Number);
const lab = await startLab({ hosts: 1 });
const [host] = lab.hosts;
const index = await startIndex({ address: lab.controllerAddress });
const project = projectOn(lab, "0.19.0");

// Runs on the host. It prints how long /health gave no answer, and how long before that the gateway was draining.
const watcher = `
import time, urllib.request, os
def answers():
    try: return bool(urllib.request.urlopen("http://127.0.0.1:8642/health", timeout=5).read())
    except OSError: return False
def wait_until(wanted):
    while not wanted(): time.sleep(0.02)
    return time.monotonic()
def draining(): return '"draining"' in open(os.path.expanduser("~/.hermes/gateway_state.json")).read()
wait_until(answers)
open("/tmp/watching", "w").close()
drained = wait_until(lambda: draining() or not answers())
stopped = wait_until(lambda: not answers())
print(wait_until(answers) - stopped, stopped - drained)`;

const up = () => fleet(project, "up", "--yes");
const restart = () => output(host.run("systemctl --user restart hermes-fleet-gateway.service"));

function changeConfig() {
  declareRestart(project);
  return up();
}

/** A release that is kept would only be switched to, so each round declares one that has to be built. */
function update(round) {
  const options = { browser: round % 4 < 2, computerUse: round % 8 < 4 };
  const version = round % 2 ? "0.22.3" : "0.22.2";
  const { commit } = hermesReleases[version];
  project.inventory.defaults.hermes = { version, commit, installEnv: index.installEnv, ...options };
  project.declare();
  return up();
}

async function measure(change) {
  const watched = output(host.run(`timeout 900 python3 - <<'END'${watcher}\nEND`));
  await output(host.run("timeout 300 sh -c 'until rm /tmp/watching 2>/dev/null; do sleep 0.1; done'"));
  const [printed] = await Promise.all([watched, change()]);
  const [down, draining] = printed.split(" ").map(Number);
  return { down, draining };
}

async function compare(title, name, change) {
  await change(0);
  const samples = new Samples();
  for (let round = 1; round <= rounds; round++) {
    samples.add("systemctl restart: down", { seconds: (await measure(restart)).down });
    const { down, draining } = await measure(() => change(round));
    samples.add(`${name}: down`, { seconds: down });
    samples.add(`${name}: draining before that`, { seconds: draining });
  }
  samples.print(title);
  return atMost(
    `Downtime of ${name}, times a bare restart`,
    samples.ratio(`${name}: down`, "systemctl restart: down"),
    1.5,
  );
}

try {
  printTable("Targets", [
    await compare("Real Hermes 0.19.0 during a restart", "a config change", changeConfig),
    await compare("Real Hermes 0.22 during a restart", "an update", update),
  ]);
} finally {
  project.remove();
  await index.close();
  await lab.stop();
}
