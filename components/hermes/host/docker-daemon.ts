// Whether a host has a Docker daemon that its account may use.
import { hostScript, lastLines, onMac, type Planning, type Probe, type Release } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";

const noClient = "no client";

const dockerVersion = (): string => `(
  ${hostScript("hermes/docker")}
  command -v docker >/dev/null || { echo ${noClient}; exit 1; }
  docker version --format '{{.Server.Version}}' 2>&1
)`;

export function dockerProbes({ method }: Release): Probe[] {
  return method === "docker" ? [{ script: dockerVersion() }] : [];
}

export function requireDocker({ method }: Release, planning: Planning): void {
  if (method !== "docker" || planning.observed.succeeded(dockerVersion())) return;
  planning.plan.refusals.push(
    dockerProblem(planning.redactor.text(planning.observed.output(dockerVersion())), planning),
  );
}

function dockerProblem(said: string, { machine }: Planning): FleetError {
  if (said.trim() === noClient) {
    return new FleetError(
      "hermes.method is docker, and the host has no docker command.",
      `install ${onMac(machine) ? "Docker Desktop" : "Docker Engine"} there, or choose another method.`,
    );
  }
  if (/permission denied/i.test(said) && !onMac(machine)) {
    return new FleetError(
      `${machine.user} may not use the Docker engine:\n${lastLines(said)}`,
      `as root there run \`usermod -aG docker ${machine.user}\`, which is as good as root for that account, and reboot.`,
    );
  }
  return new FleetError(
    `the Docker engine does not answer:\n${lastLines(said)}`,
    onMac(machine)
      ? "start it on that Mac, and have it start at login."
      : "as root there run `systemctl start docker`.",
  );
}
