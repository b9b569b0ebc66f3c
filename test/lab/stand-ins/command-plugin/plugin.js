// Stands in for `local.Command` of Pulumi's command plugin, as its SDK documents it. The engine finds it on the PATH.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { main } from "@pulumi/pulumi/provider/server.js";

const signature = "4dabf18193072939515e22adb298388d";

function plain(value) {
  if (typeof value !== "object" || value === null) return value;
  if (signature in value) return plain(value.value);
  if (Array.isArray(value)) return value.map(plain);
  return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, plain(one)]));
}

/** Returns the outputs, which repeat the inputs. */
async function run(command, inputs, previous = {}) {
  const { interpreter = ["/bin/sh", "-c"], dir, environment, stdin, addPreviousOutputInEnv = true } = plain(inputs);
  if (command === undefined) return { stdout: previous.stdout ?? "", stderr: previous.stderr ?? "", ...inputs };
  const env = { ...process.env, ...environment };
  if (addPreviousOutputInEnv && previous.stdout) env.PULUMI_COMMAND_STDOUT = previous.stdout;
  if (addPreviousOutputInEnv && previous.stderr) env.PULUMI_COMMAND_STDERR = previous.stderr;
  const child = spawn(interpreter[0], [...interpreter.slice(1), plain(command)], { cwd: dir, env });
  child.stdin.on("error", () => undefined).end(stdin);
  const [[code], stdout, stderr] = await Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  if (code !== 0) {
    const message = `exit status ${code}: running ${JSON.stringify(plain(command))}:\n${stdout}${stderr}`;
    throw Object.assign(new Error(message), { stack: "" });
  }
  return { ...inputs, stdout: stdout.replace(/\n$/, ""), stderr: stderr.replace(/\n$/, "") };
}

await main(
  {
    version: "1.2.1",
    async diff(_id, _urn, { stdout: _out, stderr: _err, ...olds }, news) {
      const replaces = isDeepStrictEqual(plain(olds.triggers), plain(news.triggers)) ? [] : ["triggers"];
      return { changes: !isDeepStrictEqual(plain(olds), plain(news)), replaces };
    },
    create: async (_urn, inputs) => ({ id: randomUUID(), outs: await run(inputs.create, inputs) }),
    // It cannot see what a command did, so a refresh finds nothing.
    read: async (id, _urn, props) => ({ id, props }),
    update: async (_id, _urn, olds, news) => ({ outs: await run(news.update ?? news.create, news, olds) }),
    delete: async (_id, _urn, olds) => void (await run(olds.delete, olds, olds)),
  },
  process.argv.slice(2),
);
