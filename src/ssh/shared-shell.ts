// Lets one script follow another in the same shell. A new SSH session costs two round trips and a login shell.
import { once } from "node:events";
import { Writable, type Readable } from "node:stream";
import { UntilMarker } from "./output.js";
import { ignore, type Command } from "./transport.js";

/** Longer than the pause between two polls. */
const IDLE_MS = 5000;

/** A connection's one shell that waits for a script. */
export class IdleShell {
  private shell?: Command;
  private timer?: NodeJS.Timeout;

  keep(shell: Command): void {
    this.end();
    this.shell = shell;
    this.timer = setTimeout(() => this.end(), IDLE_MS).unref();
    const forget = (): void => void (this.shell === shell && this.take());
    shell.ended.then(forget, forget);
  }

  take(): Command | undefined {
    const { shell } = this;
    this.shell = undefined;
    clearTimeout(this.timer);
    return shell;
  }

  /** sh exits at the end of its input. */
  end(): void {
    this.take()?.stdin.end();
  }
}

/** One script's share of a shell, as a command of its own. It ends at the marker, or with the shell. */
export function untilMarker(shell: Command, marker: string): Command {
  const [stdout, stderr] = [partOf(shell.stdout, marker), partOf(shell.stderr, marker)];
  const marked = Promise.all([once(stdout, "exit"), once(stderr, "exit")]).then(([[code]]) => code as number);
  if (!shell.stdin.listeners("error").includes(ignore)) shell.stdin.on("error", ignore);
  return {
    stdin: new Writable({ write: (chunk, _encoding, done) => (shell.stdin.write(chunk), done()) }),
    stdout,
    stderr,
    ended: Promise.all([Promise.race([marked, shell.ended]), once(stdout, "end")]).then(([code]) => code),
    abandon: () => shell.abandon(),
  };
}

function partOf(stream: Readable, marker: string): UntilMarker {
  const part = stream.pipe(new UntilMarker(marker));
  return part.once("exit", () => {
    // What comes between two scripts is discarded.
    stream.unpipe(part).resume();
    part.end();
  });
}
