// What kinds ask of their vendors' servers. It is sent from the controller, and only to where a declaration says.
import { kinds } from "../../components/kinds.js";
import { FleetError, messageOf } from "../errors.js";
import type { Items } from "./declaration.js";
import type { Controller } from "./host.js";
import type { Asking } from "./kind.js";
import type { Step } from "./plan.js";
import { Secrets } from "./secrets.js";

export interface Answers {
  bySection: Map<keyof Items, unknown>;
  failures: FleetError[];
}

export async function askVendors(declared: Items, asking: Asking): Promise<Answers> {
  const answers: Answers = { bySection: new Map(), failures: [] };
  const asked = kinds.map(async ([section, kind]) => {
    if (!kind.ask || declared[section] === undefined) return;
    try {
      answers.bySection.set(section, await kind.ask(declared[section], asking));
    } catch (error) {
      const [problem, next] = error instanceof FleetError ? [error.problem, error.next] : [messageOf(error)];
      answers.failures.push(new FleetError(`could not check ${section}: ${problem}`, next));
    }
  });
  await Promise.all(asked);
  return answers;
}

/** A declaration that no longer stands, with the host's name as it was then. It never comes from the host. */
export interface Former {
  name: string;
  declared: Items;
}

/** The sections for which a vendor may hold something. */
export function withdrawable(declared: Items): Items {
  return Object.fromEntries(
    kinds.flatMap(([section, kind]) => (kind.withdraw && declared[section] ? [[section, declared[section]]] : [])),
  );
}

/** Takes something back from a vendor. It needs no host. */
export interface Withdrawal extends Step {
  run(): Promise<void>;
  done: string;
}

/** What vendors still hold for `formers` that `declared` does not need. It throws if one of them cannot say. */
export async function withdrawalsFor(
  formers: Former[],
  declared: Items,
  controller: Pick<Controller, "root" | "pulumiSecrets">,
): Promise<Withdrawal[]> {
  const withdrawals: Withdrawal[] = [];
  for (const { name, declared: former } of formers) {
    for (const [section, kind] of kinds) {
      if (!kind.withdraw || former[section] === undefined) continue;
      const secrets = await Secrets.resolve([former[section], declared[section]], controller);
      withdrawals.push(
        ...(await kind.withdraw(former[section], declared[section], { name, root: controller.root, secrets })),
      );
    }
  }
  return withdrawals;
}

/** For commands that go ahead whatever a vendor says. Returns what was done, or is left to do, in lines. */
export async function withdrawOrSay(formers: Former[], root: string, declared: Items = {}): Promise<string[]> {
  const lines: string[] = [];
  for (const former of formers) {
    try {
      for (const withdrawal of await withdrawalsFor([former], declared, { root })) {
        await withdrawal.run();
        lines.push(withdrawal.done);
      }
    } catch (error) {
      lines.push(error instanceof FleetError ? error.problem : messageOf(error));
    }
  }
  return lines;
}
