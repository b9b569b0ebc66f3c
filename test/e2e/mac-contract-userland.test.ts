// Holds for the simulated Mac, and for the real one that HERMES_FLEET_TEST_MAC names.
import { afterAll, describe, expect, test } from "vitest";
import { openContractMac, writePlist } from "../lab/mac/contract.js";

const mac = await openContractMac();
afterAll(() => mac.close());
const inOwnFolder = (script: string) => `cd "$(mktemp -d ./case.XXXXXX)"\n${script}`;

describe.concurrent("a Mac's commands", () => {
  test.for([
    ["uname names Darwin", "uname -s", /^Darwin$/],
    ["sw_vers gives two or three parts", "sw_vers -productVersion", /^\d+\.\d+(\.\d+)?$/],
    ["sysctl gives the boot time", "sysctl -n kern.boottime", /^\{ sec = \d+, usec = \d+ \} \w{3} /],
    ["sysctl gives the boot's id", "sysctl -n kern.bootsessionuuid", /^[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}$/],
    ["sysctl gives memory in bytes", "sysctl -n hw.memsize", /^\d{10,}$/],
    [
      "Linux's commands are missing",
      "for c in timeout flock setsid nproc tac getent systemctl; do command -v $c; done",
      /^$/,
    ],
    [
      "shasum does SHA-256",
      "printf abc | shasum -a 256",
      /^ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad/,
    ],
    ["stat takes -f", "printf abc >f; chmod 640 f; stat -f '%z %Lp %N' f", /^3 640 f$/],
    ["stat names owners", `stat -f %Su /Library; test "$(stat -f %Su ~)" = "$(id -un)" && echo me`, /^root\nme$/],
    ["sed -i takes a suffix", "echo a >f; sed -i '' -E 's/a+/b/' f; cat f; ls", /^b\nf$/],
    ["base64 does not wrap", "printf %090d 0 | base64", /^(MDAw){30}$/],
    ["base64 decodes", "echo YWJj | base64 --decode; echo YWJj | base64 -D", /^abcabc$/],
    ["date takes seconds and offsets", "date -u -r 86400 +%F; date -u -r 86400 -v-1d +%F", /^1970-01-02\n1970-01-01$/],
    ["date parses with -j -f", "date -j -u -f '%Y-%m-%d %H:%M:%S' '2001-09-09 01:46:40' +%s", /^1000000000$/],
    [
      "mktemp replaces only trailing X's",
      "mktemp a.XXXXXX; mktemp b.XXXXXX.txt",
      /^a\.(?!XXXXXX)\w{6}\nb\.XXXXXX\.txt$/,
    ],
    ["/tmp is a link", "readlink -f /tmp", /^\/private\/tmp$/],
    ["ps gives the elapsed time", "ps -p $$ -o etime=", /^ *\d\d:\d\d$/],
    ["ps fails for a process that has gone", "true & wait; ps -p $! -o pid=; echo $?", /^1$/],
    ["wc pads its count", "printf abc | wc -c", /^ {7}3$/],
    ["mv -h replaces a link to a folder", "mkdir a b; ln -s a now; ln -s b new; mv -h new now; readlink now", /^b$/],
    ["plain mv goes through such a link", "mkdir a b; ln -s a now; ln -s b new; mv new now; ls a", /^new$/],
    ["cp -R of folder/ copies its contents", "mkdir a b; touch a/f; cp -R a/ b; ls b", /^f$/],
    ["df -Pk has six columns", "df -Pk . | awk 'NR == 2 { print NF, $4 }'", /^6 \d+$/],
    ["tar is bsdtar", "mkdir a; touch a/f; tar --no-mac-metadata -cf t a; tar -xf t --strip-components 1; ls f", /^f$/],
    [
      "ditto zips a folder with its links",
      "mkdir a; ln -s x a/l; ditto -c -k --keepParent a z.zip; ditto -x -k z.zip out; readlink out/a/l",
      /^x$/,
    ],
    [
      "xattr sets and removes",
      "touch f; xattr -w a.b 1 f; xattr -p a.b f; xattr -d a.b f; xattr -p a.b f",
      /^1\n.*No such xattr/,
    ],
    ["fdesetup's status matches its word", "echo $(fdesetup isactive) $?", /^(true 0|false 1)$/],
    ["sqlite3 is there", "sqlite3 :memory: 'select 6 * 7'", /^42$/],
  ] as const)("%s", async ([, script, printed], { expect }) => {
    expect(await mac.says(inOwnFolder(script))).toMatch(printed);
  });

  test.for([
    "stat -c %s f",
    "sed -i s/a/b/ f",
    "sed -z p f",
    "date -d yesterday",
    "mktemp --suffix .txt",
    "readlink -e f",
    "realpath -m f",
    "ps -p $$ -o etimes=",
    "mv -T f g",
    "cp --preserve=mode f g",
    "install -D f new/folder/f",
    "tar -cf t --transform s/f/g/ f",
    "find . -printf %p",
    "grep -P a f",
    "head -n -1 f",
    "df --output=avail .",
  ])("GNU's `%s` fails", async (command, { expect }) => {
    const { code, stderr } = await mac.run(inOwnFolder(`echo a >f; ${command}`));
    expect(stderr).not.toBe("");
    expect([0, 127, 255]).not.toContain(code);
  });
});

test("a command over SSH gets the bare PATH", async () => {
  expect((await mac.ssh("echo $PATH")).stdout).toMatch(/(^|:)\/usr\/bin:\/bin:\/usr\/sbin:\/sbin\n$/);
  expect(await mac.ssh("no-such-command")).toMatchObject({ code: 127, stderr: expect.stringContaining("not found") });
});

test("git is on the PATH, and xcode-select says whether it would work", async () => {
  const probe = 'command -v git; if d=$(xcode-select -p 2>&1); then ls -d "$d"; else echo "exit $?"; fi';
  expect(await mac.says(probe)).toMatch(/^\/usr\/bin\/git\n(\/.*\/Developer.*|exit 2)$/);
});

test("the user cannot write among the daemons", async () => {
  expect(await mac.says("test -w /Library/LaunchDaemons; echo $?")).toBe("1");
});

describe("plutil", () => {
  test("reads values back unchanged", async () => {
    const keys = { Label: `a & <b> "ü"`, Numbers: [1, 2], On: true };
    const json = await mac.says(`${writePlist("good.plist", keys)}plutil -convert json -o - good.plist`);
    expect(JSON.parse(json)).toEqual(keys);
    expect(await mac.says("plutil -lint good.plist; plutil -extract Numbers.1 raw good.plist")).toBe(
      "good.plist: OK\n2",
    );
  });

  test("rejects a bare ampersand", async () => {
    const { code } = await mac.run("echo '<plist><string>a & b</string></plist>' >bad.plist; plutil -lint bad.plist");
    expect(code).toBe(1);
  });
});

describe("osascript", () => {
  test("passes arguments to run, and prints its result", async () => {
    expect(await mac.says(`osascript -l JavaScript -e 'function run(argv) { return argv.join("+") }' a 'b c'`)).toBe(
      "a+b c",
    );
  });

  test("gets a wait status from system", async () => {
    const script = `ObjC.import("stdlib"); $.exit($.system("echo " + $.getenv("WORD") + "; exit 75") >> 8)`;
    expect(await mac.run(`WORD=hello osascript -l JavaScript -e '${script}'`)).toMatchObject({
      code: 75,
      stdout: "hello\n",
    });
  });

  test("has no system until stdlib is imported", async () => {
    expect((await mac.run(`osascript -l JavaScript -e '$.system("true")'`)).code).toBe(1);
  });
});

describe("sleep", () => {
  const assertionsOf = (pid: string) => `pmset -g assertions | grep "pid ${pid}(caffeinate)"`;

  test("caffeinate holds its assertions while it lives", async () => {
    const printed = await mac.says(`caffeinate -i -d -t 60 & pid=$!
      for _ in $(seq 100); do [ $(${assertionsOf("$pid")} | wc -l) -eq 2 ] && break; sleep 0.1; done
      ${assertionsOf("$pid")} | sort -k 5; kill $pid; wait $pid 2>/dev/null
      for _ in $(seq 100); do ${assertionsOf("$pid")} >/dev/null || { echo released; break; }; sleep 0.1; done`);
    expect(printed).toMatch(/ PreventUserIdleDisplaySleep named: "caffeinate command-line tool"/);
    expect(printed).toMatch(/ PreventUserIdleSystemSleep named: "caffeinate command-line tool"/);
    expect(printed).toMatch(/released$/);
  });

  test.for([
    ["ends with the process it watches", "sleep 0.2 & caffeinate -w $!; echo $?", /^0$/],
    ["becomes its command", "caffeinate sh -c 'echo $$; exit 7' & wait $!; echo $! $?", /^(\d+)\n\1 7$/],
    ["exits 127 for a missing command", "caffeinate no-such-command 2>/dev/null; echo $?", /^127$/],
    ["exits 1 for a bad flag", "caffeinate -Z >/dev/null 2>&1; echo $?", /^1$/],
  ] as const)("caffeinate %s", async ([, script, printed]) => {
    expect(await mac.says(script)).toMatch(printed);
  });

  test("pmset pads keys to twenty columns, under each power source", async () => {
    expect(await mac.says("pmset -g custom")).toMatch(/^AC Power:\n(.*\n)* sleep {16}\d+/m);
    expect(await mac.says("pmset -g batt")).toMatch(/^Now drawing from '(AC|Battery) Power'/);
  });
});
