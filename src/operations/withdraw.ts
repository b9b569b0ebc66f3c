// Takes back what a vendor's server has issued. Requests go from the controller, and only to where a declaration says.
import { kinds } from "../../components/kinds.js";
import { Secrets, type Controller, type Items, type Withdrawal } from "../converge/index.js";
import { asFleetError } from "../errors.js";

/** An earlier declaration, with the host's name as it was then. It never comes from the host. */
export interface PreviousDeclaration {
  name: string;
  declared: Items;
}

/** The sections for which a vendor may have something. */
export function withdrawable(declared: Items): Items {
  return Object.fromEntries(
    kinds.flatMap((kind) => (kind.withdraw && declared[kind.section] ? [[kind.section, declared[kind.section]]] : [])),
  );
}

/** What vendors still have for `formers` that `declared` does not need. It throws if one of them cannot say. */
export async function withdrawalsFor(
  formers: PreviousDeclaration[],
  declared: Items,
  controller: Pick<Controller, "root" | "pulumiSecrets">,
): Promise<Withdrawal[]> {
  const withdrawals: Withdrawal[] = [];
  for (const { name, declared: former } of formers) {
    for (const kind of kinds) {
      const { section } = kind;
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
export async function withdrawOrSay(
  formers: PreviousDeclaration[],
  root: string,
  declared: Items = {},
): Promise<string[]> {
  const lines: string[] = [];
  for (const former of formers) {
    try {
      for (const withdrawal of await withdrawalsFor([former], declared, { root })) {
        await withdrawal.run();
        lines.push(withdrawal.done);
      }
    } catch (error) {
      lines.push(asFleetError(error).problem);
    }
  }
  return lines;
}
