// Joins each program with its libraries in dist/bundle. Node takes longer to load their hundreds of modules one by one
// than a command takes to run.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const outdir = "dist/bundle";

/** zod's namespace holds its messages in some sixty languages, and we use one. */
const englishOnly = {
  name: "english-only",
  setup({ onLoad }) {
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: 'export { default as en } from "./en.js";' }));
  },
};

function bundle(entryPoints, ...external) {
  return build({
    entryPoints,
    outdir,
    plugins: [englishOnly],
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    metafile: true,
    write: false,
    // ssh2 has a native part.
    external: ["ssh2", ...external],
    logOverride: { "import-is-undefined": "error" },
    // CommonJS libraries ask for Node's own modules with `require`.
    banner: {
      js: 'import { createRequire as requireAt } from "node:module";\nconst require = requireAt(import.meta.url);',
    },
  });
}

function licencesOf(inputs) {
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  return [...packages].sort().map((folder) => {
    const read = (name) => readFileSync(join(folder, name), "utf8");
    const { name, version, license } = JSON.parse(read("package.json"));
    const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)(\.|$)/i.test(file));
    return [`${name} ${version} (${license})`, ...texts.map(read)].join("\n\n");
  });
}

// Large, and used only to fetch an engine.
const pulumiInstaller = "@pulumi/pulumi/automation/*";

const built = await Promise.all([
  bundle({ cli: "src/cli/main.ts" }, pulumiInstaller),
  // A program must register its resources with the copy of the SDK that Pulumi started it with.
  bundle({ index: "components/index.ts" }, "@pulumi/*"),
  bundle({ provider: "src/pulumi/provider/main.ts" }, pulumiInstaller),
]);
const inputs = built.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const files = new Map(built.flatMap(({ outputFiles }) => outputFiles.map(({ path, text }) => [basename(path), text])));
files.set("LICENSES.txt", licencesOf(inputs).join(`\n\n${"-".repeat(80)}\n\n`));

// What has not changed is left alone, since `npm pack` builds again while other tests are running the bundle.
mkdirSync(outdir, { recursive: true });
for (const name of readdirSync(outdir)) {
  const path = join(outdir, name);
  if (readFileSync(path, "utf8") === files.get(name)) files.delete(name);
  else rmSync(path);
}
for (const [name, text] of files) writeFileSync(join(outdir, name), text);
