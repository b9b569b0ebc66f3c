// How long real Hermes is away during a config change, beside a bare `systemctl restart`, interleaved.
// usage: node bench/downtime.js [ROUNDS]
import { output, startLab } from "../test/lab/index.js";
import { median, projectOn } from "./setting.js";

const [rounds = 5] = process.argv.slice(2).map(Number);
const target = 1.5;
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

async function up(round) {
  project.inventory.defaults.config = { agent: { max_turns: 50 + round } };
  project.declare();
  await output(project.fleet("up", "--yes"));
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
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 1; round <= rounds; round++) {
    for (const [name, change] of Object.entries(contenders)) samples[name].push(await measure(() => change(round)));
  }

  const downs = (runs) => runs.map(({ down }) => down);
  const rows = Object.entries(samples).map(([name, runs]) => {
    const row = {
      "down, median s": median(downs(runs)).toFixed(2),
      "range s": `${Math.min(...downs(runs)).toFixed(2)}-${Math.max(...downs(runs)).toFixed(2)}`,
      "draining before, s": median(runs.map(({ draining }) => draining)).toFixed(2),
    };
    return [name, row];
  });
  console.table(Object.fromEntries(rows));
  const ratio = median(downs(samples["config change"])) / median(downs(samples["systemctl restart"]));
  console.log(`A config change is down for ${ratio.toFixed(2)} times a bare restart. The target is ${target}.`);
} finally {
  project.remove();
  await lab.stop();
}
