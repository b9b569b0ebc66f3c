import * as z from "zod";
import { hostScript, type StagingStep } from "../../../src/converge/index.js";
import type { Change, Finding, Kind, Layout, Observed, Planning, StatusCheck } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import type { SecretRef } from "../../../src/secrets/reference.js";
import { certificatesIn, readSupplied, sha1Of, type Supplied } from "./certificate.js";
import { signingStep } from "./keychain.js";
import type { Target } from "../../../src/converge/index.js";

export interface Signing {
  /** The certificate's common name. */
  name: string;
  /** The operator's own certificate and key. Without them, the Mac makes its own. */
  certificate?: SecretRef;
  key?: SecretRef;
  /** The SHA-1 of a certificate that the operator agrees to give up. */
  replace?: string;
}

const appliedSigning = z.object({ sha1: z.string(), name: z.string() });
type Applied = z.infer<typeof appliedSigning>;

/** The file that has the SHA-1 of the certificate with which a test signature has succeeded. */
export const provedPath = ({ root }: Layout): string => `${root}/signing/sha1`;

const withKeychain = (script: string): string => `(${hostScript("tcc/keychain")}\n${script})`;
const readKeychain = (): string =>
  withKeychain(`
    echo "$(cat "$signing/sha1")"
    [ ! -s "$signing/password" ] || printf 'password '
    ! is_searched || printf searched
    echo
    identities`);
const readCertificates = (): string => withKeychain('date +%s; security find-certificate -a -p "$keychain"');

interface Keychain {
  proved?: string;
  identities: string[];
  /** Its password is known to be in the account, or may be with root. */
  opens: boolean;
  /** Root could keep its password, and does not yet. */
  isExposed: boolean;
  searched: boolean;
}

function keychainIn(observed: Observed, { login }: Target): Keychain {
  const [proved, flags = "", ...identities] = observed.output(readKeychain()).split("\n");
  return {
    proved: proved || undefined,
    identities: identities.filter(Boolean),
    opens: flags.includes("password") || login.admin !== undefined,
    isExposed: flags.includes("password") && login.admin !== undefined,
    searched: flags.includes("searched"),
  };
}

const label = { kind: "signing", item: "signing certificate" };

const warnWithinDays = 90;

const signingCheck: StatusCheck = {
  probes: ({ signing }) => (signing ? [{ script: readKeychain() }, { script: readCertificates() }] : []),

  findings(target, observed) {
    const { signing } = target;
    if (!signing) return [];
    const finding = (level: Finding["level"], text: string): Finding[] => [{ topic: "signing", level, text }];
    const { proved, identities, opens } = keychainIn(observed, target);
    const answer = observed.output(readCertificates());
    const certificate = certificatesIn(answer).find((one) => sha1Of(one) === proved);
    if (!proved || !certificate || !opens || !identities.includes(proved)) {
      return finding("warning", "the signing certificate is missing: `hermes-fleet preview` says what to do");
    }
    const expires = new Date(certificate.validTo);
    const days = (expires.getTime() / 1000 - Number.parseInt(answer, 10)) / 86_400;
    const text = `signing certificate ${proved} ${days < 0 ? "expired" : "expires"} on ${expires.toISOString().slice(0, 10)}`;
    if (days > warnWithinDays) return finding("ok", text);
    return finding("warning", `${text}: ${signing.certificate ? "supply a new one." : howToReplace(proved)}`);
  },
};

declare module "../../../src/converge/declaration.js" {
  interface Items {
    signing?: Signing;
  }
}

/** One certificate per Mac. Privacy grants pin its hash, so it is never replaced unasked, and never removed. */
export const signing: Kind<Signing, Applied> = {
  section: "signing",
  status: [signingCheck],
  irreversible: (value) => [{ what: "the signing identity", value }],
  applied: appliedSigning,

  probes: (declared) => (declared ? [{ script: readKeychain() }] : []),

  plan(declared, applied, planning) {
    if (!declared) return undefined;
    const { plan, layout, observed } = planning;
    const { name, replace } = declared;
    plan.claims.push(label.item);
    const supplied = suppliedIn(declared, planning);
    if (supplied instanceof FleetError) {
      plan.refusals.push(supplied);
      return applied;
    }

    const { proved, identities, opens, isExposed, searched } = keychainIn(observed, planning.target);
    const known = proved ?? applied?.sha1 ?? identities[0];
    const usable = known !== undefined && opens && identities.includes(known);
    const found = usable ? known : undefined;
    const cause = known && !usable ? "edited" : "pending";
    const report = (details: Partial<Change>): void =>
      void plan.changes.push({ ...label, action: found ? "change" : "add", cause, observed: found, ...details });

    const wantsAnother = supplied ? supplied.sha1 !== found : !known || (known === replace && !declared.certificate);
    if (wantsAnother) {
      report({ declared: supplied?.sha1 ?? "(a new one)" });
      if (known && known !== supplied?.sha1) plan.notes.push(`privacy grants tied to certificate ${known} will lapse`);
      if (!supplied || supplied.sha1 !== proved) plan.changedPaths.push(provedPath(layout));
      plan.steps.stage.push(setUp({ name, certificate: supplied?.certificate ?? "", key: supplied?.key ?? "" }));
      return applied;
    }
    if (!found) {
      report({ declared: known });
      if (!declared.certificate) plan.refusals.push(lostCertificate(known!, layout));
      return applied;
    }
    if (!declared.certificate && applied?.sha1 === found && applied.name !== name) {
      const problem = `this Mac signs with your certificate "${applied.name}", which is no longer declared.`;
      plan.refuse(problem, `declare it again, or ${howToReplace(found)}`);
      return applied;
    }
    if (!searched || !proved) {
      const missing = searched ? "not yet proved to sign" : "off the keychain search list";
      report({ observed: missing, cause: applied ? "edited" : "pending" });
      plan.steps.stage.push(setUp({ name, sha1: found }));
    } else if (isExposed) {
      report({ observed: "the account has its keychain's password", declared: "root has it" });
      plan.steps.stage.push(setUp({ name, sha1: found }));
    }
    return { sha1: found, name };
  },
};

function suppliedIn(
  { name, certificate, key }: Signing,
  { secrets, plan }: Planning,
): Supplied | FleetError | undefined {
  if (!certificate || !key) return undefined;
  const [missing] = [certificate, key].map(({ secret }) => secrets.of(secret)).filter((one) => "missing" in one);
  if (!missing) return readSupplied(name, secrets.valueOf(certificate.secret), secrets.valueOf(key.secret));
  plan.notes.push(`the signing certificate was not checked against its source: ${missing.missing}`);
  return undefined;
}

function howToReplace(sha1: string): string {
  return `set signing: { replace: "${sha1}" } for this host, and give the app's privacy grants again.`;
}

function lostCertificate(sha1: string, { root }: Layout): FleetError {
  return new FleetError(
    `signing certificate ${sha1} is gone, or its keychain's password is. A new one would void the app's privacy grants.`,
    `restore ~/Library/Keychains/hermes-fleet.keychain-db and ${root}/signing; set admin again, if root keeps the password; or ${howToReplace(sha1)}`,
  );
}

function setUp(variables: Record<string, string>): StagingStep {
  return signingStep(label.item, "setting up the signing certificate", () => [hostScript("tcc/signing", variables)]);
}
