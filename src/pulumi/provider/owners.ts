// What one run of the provider has learnt of who owns which machine.
import { hasData } from "../../../components/backups/host/take.js";
import { Host, observe, type Controller } from "../../converge/index.js";
import type { Owner } from "../../converge/manifest.js";
import { FleetError } from "../../errors.js";
import { fleetIdOf } from "../../fleet-id.js";
import { canonical } from "../../hash.js";
import { ownerCheck, ownerRefusal } from "../../operations/ownership/check-owner.js";
import { addressOf, isAt } from "../../operations/ownership/locate.js";
import { movedProfileRefusal } from "../../operations/ownership/moved-profile.js";
import { movedAway, type Location } from "../../operations/ownership/rules.js";
import { LoginRefusedError } from "../../ssh/failures.js";
import { peekAtHosts } from "../engine/state.js";
import type { State } from "./codec.js";
import { targetFrom, type HostInput, type Inputs } from "./inputs.js";

/** A resource as the state has it. */
type Stored = State & { id: string };

const keyOf = ({ name, scope }: Pick<HostInput, "name" | "scope">): string => canonical([name, scope]);

export const stackIn = (urn: string): string => /^urn:pulumi:(.*?)::/.exec(urn)?.[1] ?? "";

export class Owners {
  /** By name and scope. Null for one that is being replaced, and so starts afresh. */
  private readonly stored = new Map<string, Stored | null>();
  /** The names and scopes that the program has declared. */
  private readonly declared = new Set<string>();
  /** The resource that declares each scope, by address and scope. */
  private readonly scopes = new Map<string, { urn: string; name: string }>();
  /** The names and scopes that were applied before, and whose machine now has neither our manifest nor any data. */
  private readonly wiped = new Set<string>();

  constructor(private readonly root: string) {}

  remember(id: string, state: State): void {
    this.stored.set(keyOf(state.inputs.host), { ...state, id });
  }

  /** A create for a resource that the stack has already is a replacement, whose delete tidies the old machine. */
  creating(host: HostInput): void {
    if (this.stored.has(keyOf(host))) this.stored.set(keyOf(host), null);
  }

  /** Returns the name of another resource that has the same scope on the same account, if there is one. */
  async declare(urn: string, host: HostInput): Promise<string | undefined> {
    // The inventory has made this check already, and a route that does not resolve fails when it is used.
    if (host.inInventory) return undefined;
    this.declared.add(keyOf(host));
    const scope = canonical([await addressOf(host, this.root).catch(() => host.login.ssh), host.scope]);
    const first = this.scopes.get(scope) ?? { urn, name: host.name };
    this.scopes.set(scope, first);
    return first.urn === urn ? undefined : first.name;
  }

  async ownerOf(token: string, urn: string, { name }: HostInput): Promise<Owner> {
    return { token, name, stack: stackIn(urn), fleet: await fleetIdOf(this.root) };
  }

  /** Undefined if it has never reached a machine. */
  async locationOf({ inputs, location, untouched }: State): Promise<Location | undefined> {
    return untouched ? undefined : (location ?? { address: await addressOf(inputs.host, this.root) });
  }

  /** Where the host was last applied, if its address has changed since. */
  private async formerLocation(host: HostInput): Promise<{ location: Location; id: string } | undefined> {
    const stored = await this.storedFor(host);
    const location = stored && (await this.locationOf(stored));
    return location && location.address !== (await addressOf(host, this.root))
      ? { location, id: stored.id }
      : undefined;
  }

  /** At a new address, an account that has yet to be made is not the one that was applied. */
  async requireKnownAccount(inputs: Inputs, controller: Controller): Promise<void> {
    const former = await this.formerLocation(inputs.host);
    if (!former) return;
    await Host.connect(targetFrom(inputs), controller).catch((error: unknown) => {
      if (!(error instanceof LoginRefusedError)) return;
      const { problem, next } = movedAway(inputs.host, former.location);
      throw new FleetError(`${problem} ${error.problem}`, next);
    });
  }

  /** For the controller of a resource, whose ID is `token` once it has one. */
  ownerCheckFor(input: HostInput, token?: string): Controller["checkOwner"] {
    const declares = (name: string): boolean => this.declared.has(keyOf({ name, scope: input.scope }));
    return async (host, { own }, changes = []) => {
      if (!own) await this.lookForData(host, input);
      const caller = { token: token ?? this.stored.get(keyOf(input))?.id, ...(!input.inInventory && { declares }) };
      const added = changes.filter(({ kind, action }) => kind === "profile" && action === "add");
      const profiles = input.inInventory ? added.filter(({ declared }) => declared !== "parked") : [];
      const names = profiles.map(({ profile }) => profile!);
      return (
        (await this.moveRefusal(host, input)) ??
        (await ownerRefusal(host, own?.owner, caller)) ??
        (await movedProfileRefusal(host, names))
      );
    };
  }

  private async lookForData(host: Host, input: HostInput): Promise<void> {
    const home = host.target.release?.hermesHome;
    if (!home || !(await this.storedFor(input))?.location?.manifest) return;
    const script = hasData(home);
    if (!(await observe(host, [{ script }])).succeeded(script)) this.wiped.add(keyOf(input));
  }

  /** For a host whose owner has been checked. */
  notesOn(input: HostInput): string[] {
    if (!this.wiped.has(keyOf(input))) return [];
    return [
      `this machine was rebuilt or wiped since it was last applied, so its agent starts with no memory. To bring that back, run "hermes-fleet restore ARCHIVE --host ${input.name}"`,
    ];
  }

  async moveRefusal(host: Host, input: HostInput): Promise<FleetError | undefined> {
    const former = await this.formerLocation(input);
    return former && !(await isAt(host, former.location, former.id)) ? movedAway(input, former.location) : undefined;
  }

  /** A host that is new to this stack may come from another. */
  private async storedFor(host: HostInput): Promise<Stored | undefined> {
    const own = this.stored.get(keyOf(host));
    if (own === null || (own && !own.untouched) || !host.inInventory) return own ?? undefined;
    const isIt = ({ inputs, untouched }: State): boolean =>
      !untouched && Boolean(inputs.host.inInventory) && inputs.host.name === host.name;
    return (await peekAtHosts(this.root)).find(isIt);
  }
}

/** For a command that replaces or deletes data without the engine. It also refuses a name that has changed machine. */
export function strictOwnerCheck(root: string): Controller["checkOwner"] {
  const owners = new Owners(root);
  return async (host, manifests) =>
    (await owners.moveRefusal(host, { ...host.target, inInventory: true })) ?? ownerCheck()!(host, manifests);
}
