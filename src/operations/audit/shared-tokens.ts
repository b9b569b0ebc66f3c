// One bot's credential in two agents, each of which would take the other's messages.
import type { Channel } from "../../hermes/channels.js";
import { canonical, sha256 } from "../../hash.js";
import { someOf } from "../../report/sheet.js";
import type { Fact } from "./fact.js";

/** The hash stays in this process: a short identity, such as a phone number, could be guessed from it. */
export interface Bot {
  host: string;
  profile: string;
  channel: string;
  hash: string;
}

export function botsOf(host: string, profile: string, channels: Channel[]): Bot[] {
  return channels.flatMap(({ name: channel, identity }) => {
    const parts = identity.map((part) => String(part).trim());
    const isKnown = parts.length > 0 && !parts.some((part) => part.includes("${"));
    return isKnown ? [{ host, profile, channel, hash: sha256(canonical([channel, parts])) }] : [];
  });
}

/** A finding for each bot whose credential another has too. */
export function sharedTokens(bots: Bot[]): Map<Bot, Fact> {
  const byHash = new Map<string, Bot[]>();
  for (const bot of bots) byHash.set(bot.hash, [...(byHash.get(bot.hash) ?? []), bot]);
  return new Map(
    bots.flatMap((bot): [Bot, Fact][] => {
      const others = byHash.get(bot.hash)!.filter((one) => one !== bot);
      const names = someOf(others.map(({ host, profile }) => `profile ${profile} on ${host}`));
      const text = `its ${bot.channel} credential is also that of ${names}, and can have only one user`;
      return others.length > 0 ? [[bot, { question: "talk", level: "finding", text, rule: "shared-token" }]] : [];
    }),
  );
}
