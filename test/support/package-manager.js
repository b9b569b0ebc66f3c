// Questions for a host that runs a Hermes with its own package manager.
import { applyTo } from "./direct.js";
import { read } from "./fleet.js";

/** What a line of Python prints in the venv that Hermes selects. It fails if Hermes would first have to build. */
export function inHermes(host, line) {
  const run = "~/.local/bin/hermes --run-module code -q 2>/dev/null";
  return read(host, `HERMES_DISABLE_LAZY_INSTALLS=1 ${run} <<'END' | sed 's/>>> //g'\n${line}\nEND`);
}

/** Every venv that has been built for a release that is still there. */
export async function venvsOn(host) {
  const listing = "ls -d ~/.hermes-fleet/releases/*/installs/*/environments/* 2>/dev/null || true";
  return (await read(host, listing)).split("\n").filter(Boolean);
}

/** Applies, and switches the package index off once staging is over. `late` lists what was asked of it after that. */
export async function applyThenOffline({ project, index }, host) {
  let asked;
  const progress = (doing) => {
    if (asked !== undefined || !/^(draining|migrating|restarting|writing)/.test(doing.replace(/^\S+: /, ""))) return;
    [asked, index.withheld] = [index.requests.length, /./];
  };
  const outcome = await applyTo(project, host, progress).finally(() => delete index.withheld);
  if (asked === undefined) throw new Error("the apply never reached its swap");
  return { ...outcome, late: index.requests.slice(asked) };
}

/** A git repository on the host, whose one commit has these files. Returns the commit. */
export function commitOn(host, repository, files) {
  const writes = Object.entries(files).map(
    ([path, text]) => `mkdir -p "$(dirname ${path})" && cat >${path} <<'END'\n${text}\nEND`,
  );
  const commit = "git add . && git -c user.name=lab -c user.email=lab@localhost commit -qm files && git rev-parse HEAD";
  return read(host, [`git init -q ${repository} && cd ${repository}`, ...writes, commit].join("\n"));
}
