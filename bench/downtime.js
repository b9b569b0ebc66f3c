// How long real Hermes is away during a config change, beside a bare `systemctl restart`, interleaved.
// usage: scripts/bench downtime [ROUNDS]
import { output, startLab } from "../test/lab/index.js";
import { fleet } from "./support/commands.js";
import { atMost, printTable, Samples } from "./support/measure.js";
import { projectOn, setTurns } from "./support/work.js";

const [rounds = 3] = process.argv.slice(2).map(Number);
const lab = await startLab({ hosts: 1 });
const [host] = lab.hosts;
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

function up(round) {
  setTurns(project, 50 + round);
  return fleet(project, "up", "--yes");
}

const contenders = {
  "systemctl restart": () => output(host.run("systemctl --user restart hermes-fleet-gateway.service")),
  "config change": up,
};

async function measure(change) {
  const watched = output(host.run(`timeout 300 python3 - <<'END'${watcher}\nEND`));
  await output(host.run("timeout 300 sh -c 'until rm /tmp/watching 2>/dev/null; do sleep 0.1; done'"));
  const [printed] = await Promise.all([watched, change()]);
  const [down, draining] = printed.split(" ").map(Number);
  return { down, draining };
}

try {
  await up(0);
  const samples = new Samples();
  for (let round = 1; round <= rounds; round++) {
    for (const [name, change] of Object.entries(contenders)) {
      const { down, draining } = await measure(() => change(round));
      samples.add(`${name}: down`, { seconds: down });
      if (change === up) samples.add(`${name}: draining before that`, { seconds: draining });
    }
  }

  samples.print("Real Hermes 0.19.0 during a restart");
  const ratio = samples.ratio("config change: down", "systemctl restart: down");
  printTable("Targets", [atMost("Downtime of a config change, times a bare restart", ratio, 1.5)]);
} finally {
  project.remove();
  await lab.stop();
}
