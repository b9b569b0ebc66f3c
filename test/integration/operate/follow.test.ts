import { expect, test, vi } from "vitest";
import { readLogs } from "../../../src/operations/logs/read.js";
import { sourcesOf } from "../../../src/operations/logs/sources.js";
import { Home } from "../profiles/home.js";

// It would plan the whole host, only to learn its secrets.
vi.mock("../../../src/operations/inspect.js", () => ({ inspect: async () => {} }));

/** Shell that runs `action` at the nth of the moments before and after each program that looks at a log. */
const atMoment = (nth: number, action: string) => `
  moment() { echo >>~/moments; [ "$(wc -l <~/moments)" != ${nth} ] || (cd ~/.hermes/logs; ${action}); }
  around() { moment; command "$@"; set -- $?; moment; return $1; }
  ls() { around ls "$@"; }; date() { around date "$@"; }; tail() { around tail "$@"; }`;

const rotate = "echo last >>agent.log; mv agent.log agent.log.1";
const longLine = "a line of the new file, longer than all of the old one";

test.for([
  { when: "and the next file is there at once", action: `${rotate}; echo '${longLine}' >agent.log`, late: "" },
  { when: "and the next file comes later", action: rotate, late: `echo '${longLine}' >>agent.log` },
])("each line is followed once and whole, at whatever moment of a reading a log rotates $when", async (how) => {
  const home = new Home();
  await home.plan("config: { display: { skin: plain } }");
  let nth = 1;
  for (; ; nth++) {
    home.sh("rm -rf ~/.hermes/logs; mkdir -p ~/.hermes/logs; : >~/moments; echo first >~/.hermes/logs/agent.log");
    const sources = sourcesOf(home.host.target).filter(({ kind }) => kind === "agent");
    const read = async (before = "") => {
      home.host.runForBytes = async (_, script) => home.sh(`${before}\n${script}`);
      const { lines, unread } = await readLogs(home.host, sources, 50);
      expect(unread, `moment ${nth}`).toEqual([]);
      return lines.map(({ text }) => text);
    };
    const seen = await read();
    home.sh("echo second >>~/.hermes/logs/agent.log");
    seen.push(...(await read(atMoment(nth, how.action))));
    if (home.read("logs/agent.log.1") === undefined) break;
    home.sh(`cd ~/.hermes/logs; ${how.late}`);
    seen.push(...(await read()));
    expect.soft(seen, `moment ${nth}`).toEqual(["first", "second", "last", longLine]);
  }
  expect(nth).toBeGreaterThan(6);
});
