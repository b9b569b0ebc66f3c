// Machines with no account for the agent, and without what installing Hermes needs.
import { beforeAll, expect, test } from "vitest";
import { output } from "../lab/index.js";
import { exits, useFleet } from "../support/fleet.js";

const fleet = useFleet({ hosts: 2 });
const asRoot = async (host, script) => (await output(host.root(`set -e\n${script}`))).trim();

const withoutUv = "rm /usr/local/bin/uv; install -m 644 /home/agent/.config/pip/pip.conf /etc/pip.conf";

// Hosts have no network, so the host's own packages are packed again into a repository, and then removed.
const aptRepository = `
  mkdir -m 755 /srv/apt && cd /srv/apt
  for name in python3-venv python3.11-venv; do
    mkdir -p -m 755 $name/DEBIAN
    dpkg -L $name | sed 1d | tar -c --no-recursion -T - --ignore-failed-read 2>/dev/null | tar -x -C $name
    dpkg -s $name | grep -v '^Status:' >$name/DEBIAN/control
    dpkg-deb -Znone --build $name $name.deb
    printf '%s\\nFilename: ./%s\\nSize: %s\\nSHA256: %s\\n\\n' "$(cat $name/DEBIAN/control)" $name.deb \\
      "$(stat -c %s $name.deb)" "$(sha256sum <$name.deb | cut -c1-64)" >>Packages
  done
  chmod -R a+rX .
  echo 'deb [trusted=yes] file:/srv/apt ./' >/etc/apt/sources.list
  dpkg --remove python3-venv python3.11-venv`;

// It asks for confirmation and needs root, as dnf does, and has one package.
const standInDnf = `
  mv /usr/bin/apt-get /usr/lib/python3.11/ensurepip /srv/
  cat >/usr/bin/dnf <<'END'
#!/bin/sh
[ "$(id -u)" = 0 ] || { echo "Error: This command has to be run with superuser privileges"; exit 1; }
case " $* " in *" -y "* | *" --assumeyes "*) ;; *) echo "Operation aborted."; exit 1 ;; esac
case " $* " in " install "*" python3.12 "*) mv /srv/ensurepip /usr/lib/python3.11/ ;; *) exit 1 ;; esac
END
  chmod 755 /usr/bin/dnf`;

beforeAll(async () => {
  const [h1, h2] = fleet.hosts;
  await Promise.all([asRoot(h1, `${withoutUv}\n${aptRepository}`), asRoot(h2, `${withoutUv}\n${standInDnf}`)]);
});

test("with no admin login, the preview says what is missing", async () => {
  fleet.project.inventory.hosts.h1.user = "hermes";
  fleet.project.declare();
  const { hosts } = await exits(1, fleet.project.json("preview"));
  expect(hosts.h1.problem).toContain("login was refused");
  expect(hosts.h2.problem).toContain("as root there run: dnf install python3.12");
});

test("the preview names the account, keys and packages, and up then makes them", async () => {
  const { project, lab } = fleet;
  const [h1, h2] = fleet.hosts;
  Object.assign(project.inventory.hosts.h1, { admin: "ops@h1" });
  Object.assign(project.inventory.hosts.h2, { admin: "ops@h2" });
  project.declare();

  const { stdout } = await exits(0, project.fleet("preview"));
  const fingerprint = (await project.start("ssh-keygen", ["-lf", `${lab.dir}/id_ed25519`]).finished).stdout.split(
    " ",
  )[1];
  expect(stdout).toContain(`+ account hermes: authorised key  "${fingerprint}"`);
  expect(stdout).toContain('+ apt packages  ["python3","python3-venv"]');
  expect(stdout).toContain('+ dnf packages  ["python3.12"]');
  expect((await h1.root("id hermes")).code).not.toBe(0);

  expect((await exits(0, project.fleet("up", "--yes"))).stdout).toContain("+ account hermes");
  await exits(0, project.fleet("status"));
  expect(await asRoot(h1, "dpkg-query -W -f '${Status}' python3-venv")).toBe("install ok installed");
  expect(await asRoot(h1, "id -nG hermes; stat -c '%U %a' ~hermes/.ssh/authorized_keys")).toBe("hermes\nhermes 600");
  expect((await h1.run("sudo -n true", { user: "hermes" })).stderr).toContain("password is required");

  // A prepared host no longer needs its admin.
  for (const host of [h1, h2]) await asRoot(host, "rm ~ops/.ssh/authorized_keys");
  expect((await exits(0, project.fleet("up", "--yes"))).stdout).toContain("2 unchanged");
});

test("an account that has other keys gets only those that are declared, and keeps its own", async () => {
  const { project, lab } = fleet;
  const [, h2] = fleet.hosts;
  const theirs = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHRoZWlycw someone";
  await asRoot(
    h2,
    `install -o ops ~agent/.ssh/authorized_keys ~ops/.ssh/; printf '${theirs}' >~agent/.ssh/authorized_keys`,
  );
  const refused = await exits(1, project.fleet("up", "--yes", "--host", "h2"));
  expect(refused.stdout).toContain("list your public key under authorizedKeys");

  const ours = `${(await project.start("cat", [`${lab.dir}/id_ed25519.pub`]).finished).stdout.trim()} it's $(mine)`;
  project.inventory.hosts.h2.authorizedKeys = [ours];
  project.declare();
  await exits(0, project.fleet("up", "--yes", "--host", "h2"));
  expect((await h2.run("cat ~/.ssh/authorized_keys")).stdout).toBe(`${theirs}\n${ours}\n`);
});
