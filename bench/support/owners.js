// Whose code a V8 profile's samples were in. Node's built-ins count for whoever called them.
import { readFileSync } from "node:fs";

const sdk = /node_modules\/(@pulumi|@grpc|@opentelemetry|@?protobufjs|google-protobuf|typescript|source-map|semver)/;

/** For each bundle, the module of each line: esbuild starts every module with a comment that names it. */
const bundles = new Map();

function moduleOf({ url, lineNumber }) {
  if (!url.includes("/dist/bundle/")) return url.startsWith("node:") ? "" : url;
  if (!bundles.has(url)) {
    let module = "";
    const lines = readFileSync(new URL(url), "utf8").split("\n");
    bundles.set(
      url,
      lines.map((line) => (module = /^\/\/ (\S+\.[cm]?[jt]s)$/.exec(line)?.[1] ?? module)),
    );
  }
  return bundles.get(url)[lineNumber];
}

function ownerOf(frame, caller) {
  const module = moduleOf(frame);
  if (frame.functionName === "(idle)") return "idle";
  if (!module) return caller;
  if (!module.includes("node_modules/")) return "own";
  return caller === "sdk" || sdk.test(module) ? "sdk" : "libraries";
}

/** The shares of `own`, `libraries`, `sdk` and `node` in the time that the process was busy. */
export function sharesIn({ nodes, samples }) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const owners = new Map();
  const visit = ({ id, callFrame, children = [] }, caller) => {
    owners.set(id, ownerOf(callFrame, caller));
    for (const child of children) visit(byId.get(child), owners.get(id));
  };
  visit(nodes[0], "node");
  const busy = samples.map((id) => owners.get(id)).filter((owner) => owner !== "idle");
  const shares = {};
  for (const owner of busy) shares[owner] = (shares[owner] ?? 0) + 1 / busy.length;
  return shares;
}
