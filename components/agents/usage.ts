// What an agent has used of its models, and how such figures add up.

/** `input` leaves out what was read from or written to the provider's cache. `total` has all four. */
export type Tokens = Record<"input" | "output" | "cacheRead" | "cacheWrite" | "total", number>;

export interface Figures {
  calls: number;
  tokens: Tokens;
  /** Hermes's estimate. Null unless every call has a price. */
  estimatedCostUsd: number | null;
  /** The estimate for the calls that have a price, when only some have. */
  minimumCostUsd?: number;
}

export interface Day extends Figures {
  /** In UTC, such as `2026-12-31`. */
  date: string;
}

export interface Usage extends Figures {
  /** A conversation began before the period, and Hermes does not record how much of it fell inside. */
  isApproximate: boolean;
  /** Oldest first, without the days that had no use. */
  days: Day[];
}

export interface AgentUsage {
  /** Null when the figures are unknown, and `usageProblem` then says why. */
  usage: Usage | null;
  usageProblem?: string;
  lastActivityAt?: string;
}

export type Cost = Pick<Figures, "estimatedCostUsd" | "minimumCostUsd">;

export function knownCost({ estimatedCostUsd, minimumCostUsd }: Cost): number {
  return estimatedCostUsd ?? minimumCostUsd ?? 0;
}

/** A cost that is unknown never comes out as zero. */
export function costOf(known: number, isWhole: boolean): Cost {
  const dollars = Number(known.toFixed(9));
  if (isWhole) return { estimatedCostUsd: dollars };
  return { estimatedCostUsd: null, ...(dollars > 0 && { minimumCostUsd: dollars }) };
}

function addFigures(parts: Figures[]): Figures {
  const sum = (of: (part: Figures) => number): number => parts.reduce((total, part) => total + of(part), 0);
  const count = (kind: keyof Tokens): number => sum(({ tokens }) => tokens[kind]);
  const isPriced = parts.every(({ estimatedCostUsd }) => estimatedCostUsd !== null);
  return {
    calls: sum(({ calls }) => calls),
    tokens: {
      input: count("input"),
      output: count("output"),
      cacheRead: count("cacheRead"),
      cacheWrite: count("cacheWrite"),
      total: count("total"),
    },
    ...costOf(sum(knownCost), isPriced),
  };
}

export function addUsage(parts: Pick<Usage, "days" | "isApproximate">[]): Usage {
  const byDate = new Map<string, Day[]>();
  for (const day of parts.flatMap(({ days }) => days)) {
    const alike = byDate.get(day.date) ?? [];
    byDate.set(day.date, alike);
    alike.push(day);
  }
  const days = [...byDate.keys()].sort().map((date) => ({ date, ...addFigures(byDate.get(date)!) }));
  return { ...addFigures(days), isApproximate: parts.some(({ isApproximate }) => isApproximate), days };
}
