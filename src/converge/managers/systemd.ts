import { posix } from "node:path";
import { FleetError } from "../../errors.js";
import { sh } from "../../shell.js";
import { renderTemplate } from "../../templates.js";
import type { Machine } from "../declaration.js";
import { ScriptError, type Host } from "../host.js";
import { hostScript, writeBytes } from "../scripts.js";
import type { ServiceManager, ServiceRef, ServiceStatus, ServiceUpdate } from "./manager.js";
import { unitPath, unitWords } from "./systemd-syntax.js";

const properties =
  "Id,LoadState,ActiveState,SubState,NeedDaemonReload,MainPID,NRestarts,ExecMainStatus,ExecMainStartTimestamp,ConditionTimestamp";

const namesOf = (services: ServiceRef[]): string[] => services.map((service) => service.name);
const showUnits = (services: ServiceRef[]): string =>
  sh`TZ=UTC systemctl --user show --property=${properties} ${namesOf(services)}`;
// systemd remembers whether a unit is enabled, and would miss a link that was removed by hand.
const listLinksAndDropIns = (services: ServiceRef[]): string =>
  services
    .map(
      (unit) =>
        sh`for file in ${wantsLink(unit)} ${unit.path}.d/*.conf; do [ ! -f "$file" ] || printf '%s\\n' "$file"; done`,
    )
    .join("\n");
const lingers = ({ user }: Machine): string => sh`[ -e ${`/var/lib/systemd/linger/${user}`} ]`;

export const systemd: ServiceManager = {
  filesOf: () => [],

  probes: (services, machine) =>
    [showUnits(services), listLinksAndDropIns(services), lingers(machine)].map((script) => ({ script })),

  read(services, observed, machine) {
    // Without linger there may be no user manager, and then nothing runs. With it, silence proves nothing.
    if (!observed.succeeded(showUnits(services)) && observed.succeeded(lingers(machine))) {
      throw new FleetError(
        `systemd's user manager for ${machine.user} does not answer.`,
        `as root on the host, run: systemctl restart user@$(id -u ${machine.user}).service`,
      );
    }
    const units = parseShow(observed.output(showUnits(services)));
    const files = observed.output(listLinksAndDropIns(services)).split("\n");
    return new Map(
      services.map(({ name, path }) => {
        const overrides = files.filter((file) => posix.dirname(file) === `${path}.d`);
        const hasTimer = services.some(
          (other) => other.name === name.replace(/\.service$/, ".timer") && other.name !== name,
        );
        const enabled = hasTimer || files.includes(wantsLink({ name, path }));
        return [name, { ...statusOf(units.find((unit) => unit.Id === name) ?? {}), enabled, overrides }];
      }),
    );
  },

  prepare(_services, { observed, machine, plan }, appliedBefore) {
    if (observed.succeeded(lingers(machine))) return;
    const cause = appliedBefore ? "edited" : "pending";
    plan.changes.push({ kind: "account", item: "linger", action: "change", cause, declared: "on", observed: "off" });
    plan.steps.prepare.push({ makes: "linger", doing: "enabling linger", run: enableLinger });
  },

  carryOut(updates, { plan }) {
    const { scripts } = plan;
    const removed = updates.filter(({ item }) => !item);
    const kept = updates.filter(({ item }) => item);
    const started = kept.filter(({ starts }) => starts);
    // A scheduled run counts as starting, never as running. So this one ran all the time before it got its schedule.
    const nowScheduled = kept.filter(({ item, was }) => item?.state === "waiting" && was.state === "running");
    const interrupted = [...removed, ...started, ...nowScheduled];
    const wasUp = interrupted.filter(({ was }) => was.state === "running" || was.state === "restarting");

    const isRedefined = ({ item, path, was }: ServiceUpdate): boolean =>
      !item ||
      was.stale ||
      was.state === "unloaded" ||
      !was.enabled ||
      was.overrides.length > 0 ||
      plan.writes.some((write) => write.path === path);
    // A mere restart needs no new link and no reload, which would take longer than the restart.
    const redefined = updates.filter(isRedefined);
    for (const update of redefined) planEnablement(update, plan.writes);
    scripts.stop.push(...systemctl("stop", wasUp));
    scripts.start.push(
      ...(redefined.length > 0 ? [reload] : []),
      // A start forgets the rest by itself.
      ...forgetFailure(interrupted.filter(({ starts, was }) => !starts || was.state !== "running")),
      ...systemctl("start", started),
    );
    scripts.undoStop.push(...systemctl("stop", interrupted));
    scripts.undoStart.push(reload, ...forgetFailure(interrupted), ...systemctl(startAtBoot, wasUp));
  },

  switchOff(services) {
    if (services.length === 0) return [];
    const links = posix.dirname(wantsLink(services[0]!));
    return [
      // Exit 5 is a unit that is not loaded, and so does not run. The others are stopped all the same.
      sh`systemctl --user stop ${namesOf(services)} || [ $? = 5 ]`,
      sh`rm -f ${services.map(wantsLink)}`,
      sh`[ ! -d ${links} ] || flush ${links}`,
    ];
  },

  switchOn(services, _machine, caller) {
    if (services.length === 0) return [];
    const links = posix.dirname(wantsLink(services[0]!));
    const constant = services.filter(({ state }) => state === "running");
    return [
      sh`mkdir -p ${links}`,
      ...constant.map((service) => sh`ln -sf ${service.path} ${wantsLink(service)}`),
      sh`flush ${links}`,
      reload,
      ...forgetFailure(services),
      ...systemctl(caller === "guard" ? startAtBoot : "start", constant),
    ];
  },

  output({ name }, since) {
    // journald cannot tell the unit of a process that has already exited, but it keeps the identifier.
    const matches = [`SYSLOG_IDENTIFIER=${posix.parse(name).name}`, "+", `USER_UNIT=${name}`];
    // systemd notes each process that it clears away, such as the watchdog, which would crowd out the cause.
    const fromJournal = sh`journalctl --user --since=${`@${since}`} --lines=40 --output=cat --quiet ${matches} | grep -avF ${`${name}: Killing process `}`;
    const mayRead = '[ -n "$(journalctl --user --lines=1 --quiet 2>/dev/null)" ]';
    return `if ${mayRead}; then ${fromJournal}; else (\n${hostScript("host/rerun-unit", { unit: name })}); fi`;
  },

  guard(machine, guard, before) {
    // A name of its own, so that systemd loads it without a reload.
    const name = `hermes-fleet-${posix.basename(guard)}.service`;
    const unlessFinished = ["/bin/sh", "-c", '[ ! -f "$0" ] || exec /bin/sh "$0" "$1"', guard];
    const path = unitPath(machine, name);
    const link = wantsLink({ name, path });
    const unit = renderTemplate("systemd-guard.service", {
      before,
      check: unitWords([...unlessFinished, "check"]),
      watch: unitWords([...unlessFinished, "watch"]),
    });
    return {
      install: [
        // A crash just outside a transaction leaves its unit behind.
        sh`rm -f ${posix.dirname(path)}/hermes-fleet-guard.*.service ${posix.dirname(link)}/hermes-fleet-guard.*.service`,
        sh`[ -d ${posix.dirname(link)} ] || mkdir -p ${posix.dirname(link)}`,
        writeBytes(path, unit),
        sh`ln -sf ${path} ${link}`,
        sh`flush ${path} ${posix.dirname(link)}`,
      ].join("\n"),
      start: sh`systemctl --user start ${name}`,
      disarm: sh`rm -f ${link} ${path}`,
    };
  },
};

const reload = "systemctl --user daemon-reload";
/** At boot the units are ordered after the guard, so it must not wait for them. */
const startAtBoot = "start --no-block";

function systemctl(verb: string, services: ServiceRef[]): string[] {
  return services.length > 0 ? [sh`systemctl --user ${verb.split(" ")} ${namesOf(services)}`] : [];
}

function forgetFailure(services: ServiceRef[]): string[] {
  return systemctl("reset-failed", services).map((command) => `${command} 2>/dev/null || true`);
}

function wantsLink({ name, path }: Pick<ServiceRef, "name" | "path">): string {
  return `${posix.dirname(path)}/default.target.wants/${name}`;
}

/** `systemctl enable` only makes a link. As a write of ours, the link is undone with everything else. */
function planEnablement(update: ServiceUpdate, writes: { path: string; link?: string }[]): void {
  writes.push({ path: wantsLink(update), link: update.item?.state === "running" ? update.path : undefined });
}

type Unit = Partial<Record<string, string>>;

function parseShow(output: string): Unit[] {
  return output
    .split("\n\n")
    .map((block) => Object.fromEntries([...block.matchAll(/^(\w+)=(.*)$/gm)].map(([, name, value]) => [name!, value])));
}

function secondsOf(timestamp = ""): number | undefined {
  const [, day, time] = /(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d) UTC/.exec(timestamp) ?? [];
  return day ? Date.parse(`${day}T${time}Z`) / 1000 : undefined;
}

function statusOf(unit: Unit): Omit<ServiceStatus, "enabled" | "overrides"> {
  return {
    state: stateOf(unit),
    stale: unit.NeedDaemonReload === "yes",
    pid: Number(unit.MainPID) || undefined,
    startedAt: secondsOf(unit.ExecMainStartTimestamp),
    // systemd tests a unit's conditions first of all, even if it has none.
    launchedAt: secondsOf(unit.ConditionTimestamp),
    restarts: Number(unit.NRestarts ?? 0),
    lastExit: Number(unit.ExecMainStatus) || undefined,
  };
}

function stateOf({ ActiveState, SubState, LoadState }: Unit): ServiceStatus["state"] {
  if (ActiveState === "active" || ActiveState === "reloading") return "running";
  // The program has been started, and its watchdog is being.
  if (SubState === "start-post") return "running";
  if (ActiveState === "activating" || ActiveState === "deactivating") return "restarting";
  if (ActiveState === "failed") return "failed";
  return LoadState === "loaded" ? "stopped" : "unloaded";
}

async function enableLinger(host: Host): Promise<void> {
  const { user } = host.machine;
  const command = sh`loginctl enable-linger ${user}`;
  try {
    await host.run("enabling linger", `${command} --no-ask-password`);
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    if (!host.hasAdmin) {
      throw new FleetError(
        `${user} may not enable linger, and without it services stop at logout and stay down after a reboot.`,
        `set admin for this host, or have an administrator run: sudo ${command}`,
      );
    }
    await host.runAsRoot("enabling linger", command);
  }
  await host.run(
    "waiting for systemd's user manager",
    "until systemctl --user show --property=Version >/dev/null; do sleep 1; done",
  );
}
