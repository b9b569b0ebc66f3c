// The example fleet, applied to throw-away hosts that run real Hermes with a mock model.
import { randomBytes } from "node:crypto";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { ask, hermesReleases, output, startLab, startModel } from "../test/lab/index.js";
import { freePort } from "../test/lab/free-port.js";
import { startMac } from "../test/lab/mac/index.js";
import { checkout, Project } from "../test/support/project.js";

const key = randomBytes(16).toString("hex");
const project = new Project({ OPENROUTER_API_KEY: "not-a-real-key", DEMO_API_KEY: key });
const cleanUps = [() => project.remove()];

const heading = (text) => console.log(`\n== ${text}`);

/** Shows a `hermes-fleet` command and its output as it runs, and stops the demo if it does not end as expected. */
async function show(args, expectedCode = 0) {
  const line = `hermes-fleet ${args}`;
  console.log(`\n$ ${line}`);
  const { child, finished } = project.start(join(checkout, "bin/hermes-fleet.js"), args.split(" "));
  for (const stream of [child.stdout, child.stderr]) stream.pipe(process.stdout);
  const { code } = await finished;
  if (code !== expectedCode) throw new Error(`"${line}" exited with ${code}, not ${expectedCode}.`);
}

async function started(starting) {
  const thing = await starting;
  cleanUps.push(() => (thing.stop ?? thing.close).call(thing));
  return thing;
}

/** Waits for all even if one fails, so that the clean-up knows of every one that did start. */
async function allStarted(starting) {
  const things = starting.map((one) => one && started(one));
  await Promise.allSettled(things);
  return Promise.all(things);
}

/** The example as it stands, but for what the lab must differ in: addresses, the mirror's commit, and the model. */
async function declareExample(machines, sshConfigs, model) {
  cpSync(join(checkout, "inventory/personas"), join(project.root, "inventory/personas"), { recursive: true });
  const inventory = parse(readFileSync(join(checkout, "inventory/fleet.yaml"), "utf8"));
  const { defaults, hosts } = inventory;
  defaults.hermes.commit = hermesReleases[defaults.hermes.version].commit;
  defaults.config.model = { provider: "custom", default: "mock", base_url: model.url };
  defaults.env.API_SERVER_KEY = { secret: { env: "DEMO_API_KEY" } };
  for (const [name, host] of Object.entries(hosts)) {
    const machine = machines[name];
    if (!machine) {
      delete hosts[name];
      continue;
    }
    for (const login of ["ssh", "admin"]) host[login] &&= host[login].replace(/[^@]*$/, machine.name);
    // Simulated Macs share this machine's ports.
    machine.apiPort = await freePort();
    host.env = { ...host.env, API_SERVER_PORT: machine.apiPort };
  }
  project.write("ssh_config", sshConfigs.map((path) => `Include "${path}"\n`).join(""));
  project.declare({ ...inventory, sshConfig: "ssh_config" });
}

try {
  heading("Starting throw-away hosts");
  const [lab, studio, mini] = await allStarted([
    process.getuid() === 0 ? startLab({ hosts: 1 }) : undefined,
    startMac({ name: "studio", arch: "arm64" }),
    startMac({ name: "mini", arch: "x64", consoleLogin: false }),
  ]);
  console.log(lab ? "Two simulated Macs and a Linux host." : "Two simulated Macs. A Linux host would need root.");
  const model = await started(startModel({ address: lab?.controllerAddress }));
  const machines = { studio, mini, ...(lab && { box1: lab.hosts[0] }) };
  await declareExample(
    machines,
    [studio, mini, lab].flatMap((one) => one?.sshConfig ?? []),
    model,
  );

  heading("Applying the inventory");
  await show("check");
  await show("up --yes");
  await show("status");

  heading("Asking each agent");
  const answers = Object.entries(machines).map(async ([name, machine]) => {
    return `${name} answers: ${await ask(machine, { key, port: machine.apiPort, text: `hello, ${name}` })}`;
  });
  console.log((await Promise.all(answers)).join("\n"));

  heading("A second run changes nothing");
  await show("up --yes");

  heading("Someone turns approvals off on studio, by hand");
  await output(studio.run("perl -pi -e 's/(mode: *)\\S+/$1off/' ~/.hermes/config.yaml"));
  await show("drift", 2);
  await show("preview");

  heading("Repairing it");
  await show("up --yes");
  await show("drift");
} finally {
  heading("Cleaning up");
  await Promise.all(cleanUps.map((cleanUp) => cleanUp()));
}
