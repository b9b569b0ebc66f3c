// A Mac's disk is a plain folder, laid out as macOS is. It is the Mac's root folder while the Mac is on.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { labFolder, loginShell, programLinks } from "./programs.js";

const SERVICE_ID = 75;
const devices = ["null", "zero", "full", "random", "urandom", "tty"];
const libraryFolders = ["lib", "lib64"].filter((name) => fs.existsSync(`/${name}`));

const emptyFolders = `Applications Library/LaunchAgents Library/LaunchDaemons Library/Keychains Library/Logs
  Library/Preferences Volumes dev/pts dev/shm opt proc usr/local/bin private/etc/newsyslog.d private/tmp private/var/tmp
  private/var/db/com.apple.xpc.launchd private/var/empty private/var/log private/var/root private/var/run
  private/var/lab/login-items-off private/var/lab/tcc private/var/lab/tcc-user
  private/var/lab/opened-apps private/var/folders/root/T`.split(/\s+/);

const links = {
  etc: "private/etc",
  tmp: "private/tmp",
  var: "private/var",
  "dev/fd": "/proc/self/fd",
  "dev/stdin": "fd/0",
  "dev/stdout": "fd/1",
  "dev/stderr": "fd/2",
  "dev/ptmx": "pts/ptmx",
  "Library/Application Support/com.apple.TCC": "/private/var/lab/tcc",
};

/** Every file has the same real owner, so a folder that only root may write has no write bit at all. */
const rootOnlyFolders = `. Library Library/LaunchAgents Library/LaunchDaemons Library/Keychains Library/Logs
  Library/Preferences System Users bin dev opt private private/etc private/etc/newsyslog.d private/var private/var/root
  sbin usr usr/bin usr/local usr/local/bin usr/sbin`.split(/\s+/);

const sshdConfig = `HostKey /etc/ssh/ssh_host_ed25519_key
PasswordAuthentication no
KbdInteractiveAuthentication no
UsePAM no
StrictModes no
PrintMotd no
PrintLastLog no
LogLevel ERROR
SetEnv PATH=/usr/bin:/bin:/usr/sbin:/sbin
Subsystem sftp /usr/lib/openssh/sftp-server
`;

/** Paths are those of the Mac, with or without their leading slash. */
export class Disk {
  /** What to mount at boot, read-only: a path on the Mac, and the path on this machine. */
  binds = {};

  constructor(root) {
    this.root = root;
  }

  path(path) {
    return join(this.root, path);
  }

  folder(path) {
    fs.mkdirSync(this.path(path), { recursive: true, mode: 0o755 });
  }

  /** Replaces the file in one step, since the Mac may be reading it. */
  file(path, content, mode = 0o644) {
    this.folder(dirname(path));
    fs.writeFileSync(this.path(`${path}.new`), content, { mode });
    fs.renameSync(this.path(`${path}.new`), this.path(path));
  }

  link(path, target) {
    this.folder(dirname(path));
    fs.symlinkSync(target, this.path(path));
  }

  bind(path, source) {
    if (fs.statSync(source).isDirectory()) this.folder(path);
    else this.file(path, "");
    this.binds[path] = fs.realpathSync(source);
  }

  /** The last step of building the disk. */
  seal() {
    for (const path of rootOnlyFolders) fs.chmodSync(this.path(path), 0o555);
    for (const path of ["private/tmp", "private/var/tmp"]) fs.chmodSync(this.path(path), 0o1777);
  }
}

export function installMacos(disk, settings, { hostKey, loginKey }) {
  for (const path of emptyFolders) disk.folder(path);
  for (const [path, target] of Object.entries({ ...links, ...programLinks(settings) })) disk.link(path, target);
  for (const folder of ["tcc", "tcc-user"]) disk.file(`private/var/lab/${folder}/TCC.db`, "");
  disk.file("dev/console", "", 0o600);
  for (const name of devices) disk.bind(`/dev/${name}`, `/dev/${name}`);
  addLinux(disk);
  addAccounts(disk, settings, loginKey);
  // From macOS 27 the user's privacy database is out of reach.
  if (parseInt(settings.macosVersion) < 27) {
    disk.link(`Users/${settings.user}/Library/Application Support/com.apple.TCC`, "/private/var/lab/tcc-user");
  }
  disk.file("private/etc/hosts", `127.0.0.1 localhost ${settings.name} ${settings.name}.local\n`);
  disk.file("private/etc/ssh/sshd_config", sshdConfig);
  disk.file("private/etc/ssh/ssh_host_ed25519_key", hostKey, 0o600);
  // As path_helper does, for login shells only.
  for (const name of ["profile", "zsh/zprofile"]) disk.file(`private/etc/${name}`, "PATH=/usr/local/bin:$PATH\n");
  disk.file("private/var/lab/dialogs", "");
  if (settings.developerTools) disk.link("Library/Developer/CommandLineTools/usr/bin/git", "/System/Linux/bin/git");
}

/** What Linux programs need in order to run. With no DNS, the Mac reaches nothing by name. */
function addLinux(disk) {
  disk.bind("/System/Linux", "/usr");
  disk.bind("/System/Lab", labFolder);
  disk.bind("/System/Node/bin/node", process.execPath);
  // A Node from conda has libraries of its own.
  disk.bind("/System/Node/lib", join(process.execPath, "../../lib"));
  for (const name of libraryFolders) disk.bind(`/${name}`, `/${name}`);
  for (const name of ["lib", "share"]) disk.bind(`/usr/${name}`, `/usr/${name}`);
  for (const path of ["/etc/ld.so.cache", "/etc/ssl/openssl.cnf"]) disk.file(`private${path}`, fs.readFileSync(path));
  disk.file("private/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n");
}

function addAccounts(disk, { user, administrator }, loginKey) {
  const people = [user, "admin"];
  const passwd = (row) => `root:*:0:0:System Administrator:/var/root:/bin/sh\n${people.map(row).join("")}`;
  // sshd cannot change user without being root. It sees everyone under its own id, with a shell that makes the change.
  disk.file(
    "private/etc/passwd",
    passwd((name) => `${name}:*:${SERVICE_ID}:${SERVICE_ID}::/Users/${name}:/System/Lab/system/login\n`),
  );
  disk.file(
    "private/etc/master.passwd",
    passwd((name, index) => `${name}:*:${501 + index}:20::/Users/${name}:${loginShell}\n`),
  );
  disk.file("private/etc/group", `wheel:*:0:root\nstaff:*:20:\nadmin:*:80:${administrator ? people : "admin"}\n`);
  for (const name of people) {
    disk.file(`Users/${name}/.ssh/authorized_keys`, `${loginKey}\n`, 0o600);
    // A new account has no Library/LaunchAgents.
    for (const folder of ["Desktop", "Documents", "Downloads", "Library/Keychains", "Library/Logs"]) {
      disk.folder(`Users/${name}/${folder}`);
    }
    disk.folder(`private/var/folders/${name}/T`);
    // No password opens it: only a login at the console does.
    disk.file(`Users/${name}/Library/Keychains/login.keychain-db`, JSON.stringify({ id: name, password: null }));
  }
}
