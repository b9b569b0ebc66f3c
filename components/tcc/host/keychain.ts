// Whoever can unlock our keychain can sign any program as Hermes, and take its privacy grants.
import { hostScript, runWithRetries, type Host, type StagingStep } from "../../../src/converge/index.js";
import { sh } from "../../../src/shell.js";

/** With `admin`, root keeps the password. Without, it is in our folder, which the agent's sandbox hides. */
async function rootsPassword(host: Host): Promise<string> {
  if (!host.hasAdmin) return "";
  const file = `/var/db/hermes-fleet/signing.${host.machine.user}`;
  const script = sh`
    mkdir -p /var/db/hermes-fleet
    [ -s ${file} ] || { openssl rand -hex 24 >${file} && flush ${file}; }
    cat ${file}`;
  return (await host.runAsRoot("reading the signing keychain's password", script)).trim();
}

/** A staging step whose script can use `templates/tcc/keychain.sh`. */
export function signingStep(makes: string, doing: string, lines: (host: Host) => string[], signs = true): StagingStep {
  return {
    makes,
    doing,
    async run(host) {
      const keychain = hostScript("tcc/keychain", { roots_password: signs ? await rootsPassword(host) : "" });
      await runWithRetries(host, doing, [keychain, ...lines(host)].join("\n"));
    },
  };
}
