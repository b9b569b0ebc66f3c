// Preloaded into every Node process of a profiled run. It leaves a V8 profile in PROFILE_FOLDER, named by its pid.
const { existsSync, readdirSync, rmSync, writeFileSync } = process.getBuiltinModule("node:fs");
const { Session } = process.getBuiltinModule("node:inspector");
const { join } = process.getBuiltinModule("node:path");

const folder = process.env.PROFILE_FOLDER;
const programEnded = join(folder, "program-ended");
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

// The engine kills its providers once the program has ended, so the program waits for them to save.
if (/pulumi-resource-/.test(process.argv[1])) {
  const unsaved = join(folder, `${process.pid}.unsaved`);
  writeFileSync(unsaved, "");
  const timer = setInterval(() => {
    if (!existsSync(programEnded)) return;
    clearInterval(timer);
    save();
    rmSync(unsaved);
  }, 50);
} else if (/cmd\/run/.test(process.argv[1])) {
  process.on("exit", () => {
    writeFileSync(programEnded, "");
    const isSaving = (name) => name.endsWith(".unsaved") && existsSync(`/proc/${parseInt(name)}`);
    const never = new Int32Array(new SharedArrayBuffer(4));
    for (let tries = 0; tries < 600 && readdirSync(folder).some(isSaving); tries++) Atomics.wait(never, 0, 0, 50);
  });
}
