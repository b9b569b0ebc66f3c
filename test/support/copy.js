// Gives a lab host programs of this machine.
import { execFileSync } from "node:child_process";
import { basename, dirname } from "node:path";

export const shell = (script) => execFileSync("bash", ["-eo", "pipefail", "-c", script], { encoding: "utf8" }).trim();

export function copyTo(sshConfig, host, folder, names, to) {
  shell(`tar -chC ${folder} ${names.join(" ")} | ssh -F ${sshConfig} ${host.name} 'mkdir -p ${to} && tar -xC ${to}'`);
}

export async function copyNode(sshConfig, host, prefix) {
  copyTo(sshConfig, host, dirname(process.execPath), ["node"], `${prefix}/bin`);
  // A Node from conda has libraries of its own, in ../lib.
  for (const [, path] of shell(`ldd ${process.execPath}`).matchAll(/=> (\/(?!lib|usr\/lib)\S+)/g)) {
    copyTo(sshConfig, host, dirname(path), [basename(path)], `${prefix}/lib`);
  }
  // Its OpenSSL looks for settings where it was installed, and minds a closed folder but not a missing file.
  await host.root("chmod o+x /root");
}
