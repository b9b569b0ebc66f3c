export const limits = {
  megabytes: 10,
  hosts: 10_000,
  levels: 64,
  /** How many roles one role may stand for, with those that it includes. */
  layersPerRole: 1000,
  /** How many values one alias may stand for. Anchors that repeat each other pass this within a few lines. */
  valuesPerAlias: 50_000,
  /** How many values all aliases may stand for: a thousand for each host of the largest fleet. */
  aliasedValues: 10_000_000,
};

export const tooDeep = `is nested more than ${limits.levels} levels deep`;
