// The Mac that the contract tests question: a real one if HERMES_FLEET_TEST_MAC names it, and otherwise a simulated one.
import { output, run } from "../command.js";
import { startMac } from "./index.js";

function realMac(destination) {
  const ssh = (command, { input } = {}) =>
    run("ssh", ["-o", "BatchMode=yes", "--", destination, command], { input, env: process.env });
  return { ssh, stop() {} };
}

/** Scripts run in /bin/sh in a scratch folder, which `close` removes. `options` are for a simulated Mac. */
export async function openContractMac(options = { mirror: false }) {
  const destination = process.env.HERMES_FLEET_TEST_MAC;
  const mac = destination ? realMac(destination) : await startMac(options);
  const scratch = (await output(mac.ssh(`cd "$(mktemp -d /tmp/hermes-fleet-contract.XXXXXX)" && pwd -P`))).trim();
  const runScript = (script) => mac.ssh(`/bin/sh -c 'eval "$(cat)"'`, { input: `cd ${scratch} || exit\n${script}` });
  return {
    scratch,
    /** As an inventory has them. */
    login: { ssh: destination ?? mac.name, sshConfig: mac.sshConfig },
    ssh: (command) => mac.ssh(command),
    run: runScript,
    /** What a script printed on either stream, without the last newline. */
    says: async (script) => (await runScript(`exec 2>&1\n${script}`)).stdout.replace(/\n$/, ""),
    async close() {
      try {
        await output(mac.ssh(`rm -rf ${scratch}`));
      } finally {
        await mac.stop();
      }
    },
  };
}

const escape = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

function element(value) {
  if (typeof value === "boolean") return `<${value}/>`;
  if (typeof value === "number") return `<integer>${value}</integer>`;
  if (typeof value === "string") return `<string>${escape(value)}</string>`;
  if (Array.isArray(value)) return `<array>${value.map(element).join("")}</array>`;
  const entries = Object.entries(value).map(([key, each]) => `<key>${escape(key)}</key>${element(each)}`);
  return `<dict>${entries.join("")}</dict>`;
}

/** Shell lines that write `keys` as a plist at `path`. */
export function writePlist(path, keys) {
  return `mkdir -p "$(dirname ${path})"; cat >${path} <<'END'
<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">${element(keys)}</plist>
END
`;
}

/** Reads `launchctl print`. Nested blocks repeat some names, so only lines with one tab count. */
export function printedFields(text) {
  return Object.fromEntries([...text.matchAll(/^\t([^\t]+?) = (.*)$/gm)].map(([, name, value]) => [name, value]));
}

/** Shell lines that make NAME.pem and NAME.p12, whose password is "secret", and leave the SHA-1 in $sha1. */
export function makeIdentity(name, { subject = `/CN=${name}`, keyUsage = "digitalSignature", days = 2 } = {}) {
  return `printf '%s\\n' '[req]' 'distinguished_name=dn' '[dn]' '[ext]' 'basicConstraints=CA:false' \\
      'keyUsage=critical,${keyUsage}' 'extendedKeyUsage=codeSigning' >${name}.cnf
    openssl req -x509 -newkey rsa:2048 -nodes -days ${days} -subj '${subject}' -config ${name}.cnf -extensions ext \\
      -keyout ${name}.key -out ${name}.pem 2>/dev/null
    echo secret | openssl pkcs12 -export -inkey ${name}.key -in ${name}.pem -out ${name}.p12 \\
      -keypbe PBE-SHA1-3DES -certpbe PBE-SHA1-3DES -macalg sha1 -passout stdin
    sha1=$(openssl x509 -in ${name}.pem -outform der | shasum | cut -c1-40)
`;
}
