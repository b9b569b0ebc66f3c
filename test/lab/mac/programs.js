// The Mac's commands. Those in tools/ are ours; the rest are this machine's, where they behave as a Mac's do.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const labFolder = fileURLToPath(new URL(".", import.meta.url));

const words = (text) => text.split(/\s+/);
const folders = ["bin", "sbin", "usr/bin", "usr/sbin"];

const borrowed = {
  bin: words("bash cat dash dd echo expr kill link pwd sleep stty sync test [ unlink"),
  "usr/bin": words(`awk basename cksum cmp comm curl cut diff dirname env false fold gunzip gzip id join mkfifo nice nl
    nohup od paste perl printenv printf seq shasum sort split ssh ssh-keygen tee tr true tty uniq unzip which whoami yes`),
};
const borrowedIfInstalled = {
  bin: ["zsh"],
  "usr/bin": words("bc bzip2 file hexdump less patch scp tput xxd zip"),
  "usr/sbin": ["lsof"],
};
/** Our tools run these. */
const usedByTools = words("bsdtar git nsenter openssl python3 sqlite3 unshare");

/** Commands that are one program of ours under several names. */
const aliases = {
  "lib/bsd-options": words(`bin/chmod bin/cp bin/ln bin/ls bin/mkdir bin/mv bin/realpath bin/rm bin/rmdir usr/bin/du
    usr/bin/head usr/bin/readlink usr/bin/tail usr/bin/touch usr/bin/xargs`),
  "lib/developer-tool": words("cc clang git lipo make otool pip3 python3 stapler strings swift xcrun").map(
    (name) => `usr/bin/${name}`,
  ),
  "tools/usr/bin/pgrep": ["usr/bin/pkill"],
  "tools/usr/sbin/chown": ["usr/bin/chgrp"],
  "tools/sbin/shutdown": ["sbin/reboot"],
};

export const loginShell = existsSync("/usr/bin/zsh") ? "/bin/zsh" : "/bin/bash";

/** This machine's /usr is the Mac's /System/Linux. */
function linuxPath(name, folder = "bin") {
  const path = `/usr/${folder}/${name}`;
  if (!existsSync(path)) {
    const debianPackage = { bsdtar: "libarchive-tools", sshd: "openssh-server" }[name] ?? name;
    throw new Error(`A simulated Mac needs ${path}. Run scripts/setup, or install ${debianPackage}.`);
  }
  return realpathSync(path).replace("/usr/", "/System/Linux/");
}

/** Maps each command's path on the Mac to the program it links to. */
export function programLinks({ macosVersion, sh }) {
  for (const name of usedByTools) linuxPath(name);
  linuxPath("sshd", "sbin");
  const links = { "bin/sh": linuxPath(sh), "usr/bin/tar": linuxPath("bsdtar"), "usr/bin/bsdtar": linuxPath("bsdtar") };
  for (const folder of folders) {
    const installed = (borrowedIfInstalled[folder] ?? []).filter((name) => existsSync(`/usr/bin/${name}`));
    for (const name of [...(borrowed[folder] ?? []), ...installed]) links[`${folder}/${name}`] = linuxPath(name);
    for (const name of readdirSync(`${labFolder}tools/${folder}`)) {
      links[`${folder}/${name}`] = `/System/Lab/tools/${folder}/${name}`;
    }
  }
  for (const [program, paths] of Object.entries(aliases)) {
    for (const path of paths) links[path] = `/System/Lab/${program}`;
  }
  const major = parseInt(macosVersion);
  if (major < 13) delete links["bin/realpath"];
  if (major >= 15) links["sbin/sha256sum"] = linuxPath("sha256sum");
  if (major >= 15 && existsSync("/usr/bin/jq")) links["usr/bin/jq"] = linuxPath("jq");
  return links;
}
