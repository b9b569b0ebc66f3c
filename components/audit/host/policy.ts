import { ownerOf, type Kind } from "../../../src/converge/index.js";
import { looksSecret } from "../../../src/secrets/redact.js";
import { leavesOf } from "../../settings/schema.js";
import type { Survey } from "../render.js";
import { agentsOn } from "./agents.js";
import { Listing, surveyProbes } from "./listing.js";
import { unreadableViolation, violationsOf, type Violation } from "./violations.js";

/** Judges every profile's real settings by the fleet's policy. What it finds is drift that only a person can end. */
export const policy: Kind<Survey> = {
  section: "survey",

  probes: (declared) => (declared ? surveyProbes(declared) : []),

  learn(declared, _applied, planning) {
    const listing = declared && new Listing(declared, planning.observed);
    if (!listing?.paths("profile").length) return;
    for (const { settings } of agentsOn(listing, planning)) {
      for (const [path, value] of leavesOf(settings)) {
        if (typeof value === "string" && looksSecret(path.join("."))) planning.redactor.add(value);
      }
    }
  },

  plan(declared, _applied, planning) {
    if (!declared) return undefined;
    const { plan, target, redactor, observed } = planning;
    const listing = new Listing(declared, observed);
    const said = new Set<string>();
    const report = ({ rule, path, key, value, problem, next }: Violation, folder: string): void => {
      const text = redactor.text(`${key ? `${key} in ` : ""}${path} ${problem} [${rule}]`);
      const response = target.policy?.[rule];
      // The machine's managed scope is the same for every profile.
      if (response === "ignore" || said.size === said.add(text).size) return;
      plan.notes.push(response ? text : `${text}. An apply leaves it: ${redactor.text(next)}`);
      if (response) return;
      plan.postponed.push({
        kind: "policy",
        item: path,
        key: key && redactor.text(key),
        ...ownerOf(folder),
        setting: `policy.${rule}`,
        action: "remove",
        cause: "edited",
        observed: value === undefined ? undefined : redactor.value(key!, value),
      });
    };
    for (const agent of agentsOn(listing, planning)) {
      for (const violation of violationsOf(agent, target)) report(violation, agent.folder);
    }
    const all = `${declared.hermesHome}/profiles`;
    if (listing.has("unreadable", all))
      report(unreadableViolation(all, "past the limit of 50 undeclared profiles"), all);
    return undefined;
  },
};
