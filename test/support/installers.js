import { join } from "node:path";
import { read } from "./fleet.js";
import { checkout } from "./project.js";

/** For a project's environment: the engine then finds the stand-in for the command plugin. */
export const withCommandPlugin = { PATH: `${join(checkout, "test/lab/stand-ins/command-plugin")}:${process.env.PATH}` };

/** Installs the file `name`, and notes each of its runs in `~/runs`, with whether Hermes was there. */
export function noting(name, keys = {}) {
  const note = (verb) => `echo ${verb} ${name} $(test -e .local/bin/hermes && echo with Hermes) >>runs`;
  return {
    create: `${note("create")}; touch ${name}`,
    update: note("update"),
    delete: `${note("delete")}; rm ${name}`,
    check: `test -e ${name}`,
    ...keys,
  };
}

/** The runs since the last call. */
export async function runsOn(host) {
  return (await read(host, "touch runs; cat runs; rm runs")).split("\n").filter(Boolean);
}
