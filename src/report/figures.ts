// Tokens and cost in words. What is unknown is never shown as zero, and a lower bound says that it is one.
import type { Cost, Usage } from "../../components/agents/usage.js";
import type { AgentList, Totals } from "../operations/agents.js";
import { plural } from "../text.js";

const whole = new Intl.NumberFormat("en-US");
const cents = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

export const countText = (count: number): string => whole.format(count);

export const timeText = (iso: string): string => `${iso.slice(0, 16).replace("T", " ")} UTC`;

export function costText({ estimatedCostUsd, minimumCostUsd = 0 }: Cost, mark = ""): string {
  if (estimatedCostUsd === null) {
    return minimumCostUsd < 0.01
      ? "unknown"
      : `at least ${mark}${cents.format(Math.floor(minimumCostUsd * 100 + 1e-6) / 100)}`;
  }
  return estimatedCostUsd > 0 && estimatedCostUsd < 0.01 ? "under $0.01" : mark + cents.format(estimatedCostUsd);
}

export function usageText(usage: Usage | null): { tokens: string; cost: string } {
  if (!usage) return { tokens: "unknown", cost: "unknown" };
  const mark = usage.isApproximate ? "~" : "";
  return { tokens: mark + countText(usage.tokens.total), cost: costText(usage, mark) };
}

export function totalsText({ usage, uncounted }: Totals): { tokens: string; cost: string } {
  const { tokens, cost } = usageText(usage);
  if (!usage || uncounted === 0) return { tokens, cost };
  return { tokens: usage.tokens.total > 0 ? `at least ${tokens}` : "unknown", cost };
}

/** What a reader must know about the figures. */
export function caveatsOf({ since, agents, totals }: AgentList): string[] {
  const unpriced = agents.filter(({ usage }) => usage?.estimatedCostUsd === null).length;
  return [
    `Tokens and cost are since ${timeText(since)}. Cost is Hermes's estimate, not a bill.`,
    unpriced > 0 && `Hermes has no price for some or all of the calls of ${plural(unpriced, "agent")}.`,
    totals.uncounted > 0 && `The totals leave out ${plural(totals.uncounted, "agent")} whose figures are unknown.`,
    totals.usage?.isApproximate && "~ marks an approximation: a conversation began before this period.",
  ].filter((line) => typeof line === "string");
}
