import { scryptSync } from "node:crypto";
import { cached } from "../../cache.js";
import { sourcesIn, type Plan, type Secrets, type Target } from "../../converge/index.js";
import { interruptionsIn } from "../../converge/transitions.js";
import type { Effects } from "../../events.js";
import { canonical, sha256 } from "../../hash.js";
import { itemLabel } from "../../report/changes.js";
import { saltedHash } from "../../secrets/hash.js";
import { Redactor } from "../../secrets/redact.js";
import { describeSource } from "../../secrets/reference.js";

type Digests = Effects["declared"];

export interface Prospect {
  target: Target;
  secrets: Secrets;
  redactor?: Redactor;
  plan?: Pick<Plan, "changes" | "writes" | "transitions">;
}

const stretched = new Map<string, string>();

/** Slow, because a plan is passed around, and a secret may be as short as a user's ID. */
function stretch(salt: string, secret: string): string {
  return cached(stretched, salt + secret, () => scryptSync(secret, salt, 16, { N: 4096 }).toString("hex"));
}

export function effectsOf({ target, secrets, plan, redactor = new Redactor() }: Prospect, salt: string): Effects {
  const digest = (value: unknown): string => saltedHash(salt, canonical(value)).slice(0, 24);
  const sections = Object.entries(target).filter(([, section]) => section !== undefined);
  const values = sourcesIn(target).map((source): [string, string] => {
    const found = secrets.of(source);
    return [redactor.text(describeSource(source)), "value" in found ? stretch(salt, found.value) : "missing"];
  });
  return {
    declared: Object.fromEntries(sections.map(([name, section]) => [name, digest(section)])),
    secrets: Object.fromEntries(values),
    onHost: plan && digestsOf(plan, redactor, digest),
  };
}

function digestsOf(
  { changes, writes, transitions }: NonNullable<Prospect["plan"]>,
  redactor: Redactor,
  digest: (value: unknown) => string,
): Digests {
  // A shared file is left out, since the agent may write its other keys. Its changes say what we write.
  const whole = new Map(writes.flatMap(({ path, content, readAs }) => (readAs === undefined ? [[path, content]] : [])));
  const digests: Digests = {};
  for (const change of changes) {
    const { item, action, observed, declared, diff } = change;
    const content = whole.get(item);
    const written = content && sha256(redactor.text(content.toString()));
    const name = itemLabel(change);
    digests[name] = digest([digests[name], action, observed, declared, diff, written]);
  }
  const { restarts, stops } = interruptionsIn(transitions);
  for (const name of restarts) digests[`the restart of ${name}`] = "yes";
  for (const name of stops) digests[`the stop of ${name}`] = "yes";
  return digests;
}

/** What would now happen that was not approved. A change that the host no longer needs is none. */
export function unapproved(approved: Effects, now: Effects): string[] {
  const differing = (part: keyof Effects, names = Object.keys(now[part] ?? {})): string[] =>
    names.filter((name) => approved[part]?.[name] !== now[part]?.[name]);
  const named = [
    ...differing("secrets").map((source) => `the secret from ${source}`),
    ...(approved.onHost ? differing("onHost") : []),
  ];
  if (named.length > 0) return named;
  return differing("declared", Object.keys({ ...approved.declared, ...now.declared })).map(
    (section) => `its declared ${section}`,
  );
}
