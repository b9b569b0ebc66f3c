// Points the locks of a checkout that has PM at the lab's index, and locks its packages against that.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { cached } from "../../test/lab/cache.js";
import { indexUrl, startIndex } from "../../test/lab/package-index.js";

const run = promisify(execFile);
const [tree] = process.argv.slice(2);
const downloads = cached("hermes/pm-downloads");
const work = mkdtempSync(join(tmpdir(), "pm-lock-"));
const index = await startIndex();
try {
  await run("python3", ["scripts/setup.d/pm-release.py", "locks", tree, downloads, indexUrl]);
  for (const tool of ["uv", "python"]) await run("tar", ["-xzf", `${downloads}/tools/${tool}.tar.gz`, "-C", work]);
  await run(
    `${work}/uv-linux/uv`,
    ["lock", "--no-cache", "--no-build", "--python", `${work}/python-linux/bin/python3`],
    {
      cwd: tree,
      env: { ...index.installEnv, HOME: work },
    },
  );
} finally {
  await index.close();
  rmSync(work, { recursive: true });
}
