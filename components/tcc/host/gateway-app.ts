import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import * as z from "zod";
import { hostScript, scriptStep, type Kind, type Layout } from "../../../src/converge/index.js";
import { sha256 } from "../../../src/hash.js";
import { sh } from "../../../src/shell.js";
import { clients } from "./clients.js";
import { signingStep } from "./keychain.js";
import { provedPath } from "./signing.js";

export interface GatewayApp {
  path: string;
  /** JavaScript for Automation, which `osacompile` makes an app of. */
  script: string;
}

declare module "../../../src/converge/declaration.js" {
  interface Items {
    gatewayApp?: GatewayApp;
  }
}

const scratchOf = (path: string): string => `${posix.dirname(path)}/scratch`;
const stagedOf = (path: string): string => `${scratchOf(path)}/${posix.basename(path)}`;

/** Succeeds if the app was made of this script, and is signed with the Mac's certificate. */
const isSound = (path: string, script: string, layout: Layout): string => sh`
  ! exists ${path} || echo exists
  [ "$(cat ${path}/Contents/Resources/source)" = ${sha256(script)} ] &&
    codesign --verify --strict -R "=certificate leaf = H\\"$(cat ${provedPath(layout)})\\"" ${path}`;

/** The app under which gateways run. An update of Hermes does not touch it, so its privacy grants last. */
export const gatewayApp: Kind<GatewayApp, { path: string }> = {
  section: "gatewayApp",
  applied: z.object({ path: z.string() }),

  probes: (declared, _applied, { layout }) =>
    declared
      ? [declared.path, stagedOf(declared.path)].map((path) => ({ script: isSound(path, declared.script, layout) }))
      : [],

  plan(declared, applied, { plan, earlier, observed, layout }) {
    const removing = (folder: string) => scriptStep("removing the gateway's previous app", sh`rm -rf ${folder}`);
    if (!declared) {
      if (applied) plan.changes.push({ kind: "desktop", item: applied.path, action: "remove", cause: "pending" });
      if (applied) plan.steps.tidy.push(removing(`${layout.root}/apps`));
      return undefined;
    }
    const { path, script } = declared;
    const getsNewSigner = earlier.changedPaths.includes(provedPath(layout));
    const isReady = (place: string): boolean => !getsNewSigner && observed.succeeded(isSound(place, script, layout));
    plan.claims.push(path);
    if (isReady(path)) return { path };

    const exists = observed.output(isSound(path, script, layout)).includes("exists");
    const cause = applied && !getsNewSigner ? "edited" : "pending";
    plan.changes.push({ kind: "desktop", item: path, action: exists ? "change" : "add", cause });
    plan.changedPaths.push(path);
    const values = { app: stagedOf(path), script, source: sha256(script), bundle_id: clients.gateway.bundleId };
    if (!isReady(values.app)) {
      plan.steps.stage.push(
        signingStep(values.app, "making the gateway's app", () => [hostScript("tcc/applet", values)]),
      );
    }
    if (exists) plan.moves.push({ from: path, to: `${scratchOf(path)}/${randomBytes(4).toString("hex")}` });
    plan.moves.push({ from: values.app, to: path });
    plan.steps.tidy.push(removing(scratchOf(path)));
    return { path };
  },
};
