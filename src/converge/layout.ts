import type { Machine } from "./declaration.js";

/** What we keep on a host, all in one private folder beside the agent's data. */
export interface Layout {
  root: string;
  releases: string;
  /** A link to the release in use. */
  current: string;
  /** The current release's entry point. */
  hermes: string;
  /** The installer's own `HERMES_HOME`, where it keeps uv and its other tools. */
  tools: string;
  manifests: string;
  lock: string;
  receipts: string;
  earlierReceipts: string;
  /** Exists while `stop` or `rollback` holds the host. */
  hold: string;
  /** Exists from the start of a change until it is confirmed or undone. */
  transaction: string;
  /** Copies of what we replaced and had not written ourselves. */
  saved: string;
}

export function layoutOf({ home }: Machine): Layout {
  const root = `${home}/.hermes-fleet`;
  return {
    root,
    releases: `${root}/releases`,
    current: `${root}/current`,
    hermes: `${root}/current/hermes`,
    tools: `${root}/tools`,
    manifests: `${root}/manifests`,
    lock: `${root}/lock`,
    receipts: `${root}/receipts.jsonl`,
    earlierReceipts: `${root}/receipts.1.jsonl`,
    hold: `${root}/hold.json`,
    transaction: `${root}/transaction`,
    saved: `${root}/saved`,
  };
}
