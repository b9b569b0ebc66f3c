// Before 0.21, a shared gateway keeps every profile's chats in the default profile's database, and an update leaves them.
import * as z from "zod";
import type { Host } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import { plural } from "../../../src/text.js";
import { backupsOf, runProgram } from "./program.js";

/** Refuses work on one profile that would miss its chats, or take its neighbours' along. */
export async function requireNoSharedChats(host: Host, profile: string | undefined, instead: string): Promise<void> {
  if (profile === undefined) return;
  const database = `${backupsOf(host).home}/state.db`;
  const answer = await runProgram(host, "looking for shared chats", "shared-chats", { database, profile });
  const found = Object.entries(z.record(z.string(), z.array(z.string())).parse(answer));
  if (found.length === 0) return;
  const ids = found.flatMap(([, sessions]) => sessions);
  throw new FleetError(
    `${database} holds ${plural(ids.length, "chat")} of profile ${found.map(([owner]) => owner).join(", ")}, which would be missed: ${ids.slice(0, 20).join(" ")}${ids.length > 20 ? " ..." : ""}`,
    `${instead}on the host, save each with "hermes sessions export FILE --session-id ID", delete it with "hermes sessions delete ID", and try again.`,
  );
}
