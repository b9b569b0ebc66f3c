// Preloaded into every Node process of a profiled run. It leaves a V8 profile in PROFILE_FOLDER, named by its pid.
const { existsSync, writeFileSync } = process.getBuiltinModule("node:fs");
const { Session } = process.getBuiltinModule("node:inspector");
const { join } = process.getBuiltinModule("node:path");

const folder = process.env.PROFILE_FOLDER;
const [programEnded, providerSaved] = ["program-ended", "provider-saved"].map((name) => join(folder, name));
const session = new Session();
session.connect();
session.post("Profiler.enable");
session.post("Profiler.setSamplingInterval", { interval: 3000 });
session.post("Profiler.start");

function save() {
  session.post("Profiler.stop", (error, result) => {
    if (!error) writeFileSync(join(folder, `${process.pid}.json`), JSON.stringify(result.profile));
  });
}
process.on("exit", save);

// The engine kills a provider once the program has ended, so the program waits for it to save.
if (/pulumi-resource-/.test(process.argv[1])) {
  const timer = setInterval(() => {
    if (!existsSync(programEnded)) return;
    clearInterval(timer);
    save();
    writeFileSync(providerSaved, "");
  }, 50);
} else if (/cmd\/run/.test(process.argv[1])) {
  process.on("exit", () => {
    writeFileSync(programEnded, "");
    const never = new Int32Array(new SharedArrayBuffer(4));
    for (let tries = 0; tries < 100 && !existsSync(providerSaved); tries++) Atomics.wait(never, 0, 0, 50);
  });
}
