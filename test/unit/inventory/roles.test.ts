import fc from "fast-check";
import { expect, test } from "vitest";
import { targetIn } from "../../../components/declare.js";
import { renderedFiles } from "../../../src/operations/review/rendered-files.js";
import { settingsOf } from "../../../src/operations/review/provenance.js";
import { box, complaints, defaults, load } from "./project.js";

const roles = `roles:
  careful: { config: { approvals: { mode: manual, timeout: 60 } } }
  engineer: { roles: [careful], config: { approvals: { timeout: 5 }, model: { default: a } } }
  writer: { roles: [careful], config: { model: { default: b } } }
`;
const specOf = (inventory: string) => load(inventory).hosts[0]!.spec;

test.each([
  ["roles: [engineer]", { approvals: { mode: "manual", timeout: 5 }, model: { default: "a" } }],
  ["roles: [engineer, writer]", { approvals: { mode: "manual", timeout: 5 }, model: { default: "b" } }],
  [
    "roles: [engineer]\nconfig: { approvals: { cron_mode: deny, timeout: null } }",
    { approvals: { mode: "manual", cron_mode: "deny" }, model: { default: "a" } },
  ],
])("a host with %j merges deeply", (keys, config) => {
  expect(specOf(box(keys) + roles).config).toEqual(config);
});

test("a role comes after the groups, may be in another file, and show names it", () => {
  const inventory = load({
    "inventory/a.yaml": `${box("groups: [g]\nroles: [writer]\nprofiles: { ada: { roles: [engineer] } }")}groups: { g: { config: { model: { default: g } } } }`,
    "inventory/roles.yaml": roles,
  });
  expect(settingsOf(inventory.root, inventory.hosts)[0]).toEqual(
    expect.arrayContaining([
      {
        key: "config.model.default",
        value: "b",
        default: false,
        file: "inventory/roles.yaml",
        line: 4,
        role: "writer",
      },
      expect.objectContaining({ key: "profiles.ada.config.approvals.mode", line: 2, role: "careful" }),
    ]),
  );
});

const doubling = Array.from(
  { length: 40 },
  (_, n) => `  r${n}: { profiles: { a: { roles: [r${n + 1}] }, b: { roles: [r${n + 1}] } } }`,
);

test.each([
  [`${box("roles: [enginer]")}${roles}`, /^6: .*unknown role "enginer"; did you mean "engineer"/],
  [`${box("roles: engineer")}${roles}`, /^6: .*put it in \[brackets\]/],
  [`${box("role: [engineer]")}${roles}`, /^6: .*did you mean "roles"/],
  [`${box("")}roles:\n  a: { roles: [b] }\n  b: { roles: [a] }`, /^9: .*in a circle: a, b, a/],
  [`${box("")}roles:\n  a: { profiles: { p: { roles: [a] } } }`, /^8: .*in a circle: a, a/],
  [`${box("")}roles:\n  unused: { persna: a.md }`, /^8: roles.unused.persna: unknown key; did you mean "persona"/],
  [`${box("profiles: { ada: { roles: [r] } }")}roles:\n  r: { canary: true }`, /^8: roles.r.canary: unknown key/],
  [`${box("")}roles:\n${doubling.join("\n")}\n  r40: {}`, /includes too many others/],
])("refuses %#", (inventory, message) => {
  expect(complaints(inventory)).toEqual([expect.stringMatching(message)]);
});

const cwd = (template: string) => `config: { terminal: { cwd: { template: ${JSON.stringify(template)} } } }`;

test.each([
  ["{{host}} {{profile}} {{home}}", "box default /home/agent"],
  ["{{name}} <{{team.lead}}> {{version}}", "A & {{host}} <Bo> 1.10"],
  ["{{#each rooms}}{{@index}}={{this}}{{#unless @last}},{{/unless}}{{/each}}", "0=a,1=b"],
  ["{{#if quiet}}yes{{else}}no{{/if}} {{#with team}}{{lead}}/{{../host}}{{/with}}", "no Bo/box"],
  ["cd {{quote name}}", "cd 'A & {{host}}'"],
  ["\\{{name}}", "{{name}}"],
])("fills in %s", (template, text) => {
  const vars = 'vars: { name: "A & {{host}}", team: { lead: Bo }, rooms: [a, b], quiet: false, version: 1.10 }';
  expect(specOf(box(`${vars}\n${cwd(template)}`)).config).toEqual({ terminal: { cwd: text } });
});

test("a profile's variables win, one variable keeps its type, and a secret's source and ssh may be templates", () => {
  const spec = specOf(`${defaults}roles:
  bot:
    env: { PORT: { template: "{{port}}" }, BOT: { secret: { env: { template: "BOT_{{profile}}" } } } }
    config: { agent: { max_turns: { template: "{{port}}" } }, toolsets: { template: "{{tools}}" } }
hosts:
  box:
    ssh: { template: "{{host}}.example.net" }
    vars: { port: 1, tools: [web] }
    profiles: { ada: { roles: [bot], vars: { port: 2 } } }`);
  expect(spec.ssh).toBe("box.example.net");
  expect(spec.profiles.ada).toMatchObject({
    env: { PORT: "2", BOT: { secret: { env: "BOT_ada" } } },
    config: { agent: { max_turns: 2 }, toolsets: ["web"] },
  });
});

test.each([
  ["{{nmae}}", /"nmae" is not among vars; did you mean "name"/],
  ["{{#if nmae}}a{{/if}}", /"nmae" is not among vars/],
  ["{{name.first}}", /"name.first" is not among vars/],
  ["a {{rooms}}", /is a list or a map/],
  ["{{> [/etc/passwd]}}", /cannot include another file/],
  ['{{#*inline "a"}}b{{/inline}}', /cannot include another file/],
  ["{{constructor.name}}", /is no variable/],
  ["{{name.__proto__}}", /is no variable/],
  ["{{rooms.map}}", /is not among vars/],
  ['{{lookup this "constructor"}}', /can use only/],
  ['{{#with (lookup this "constructor")}}{{/with}}', /only a variable's name/],
  ["{{#each rooms}}", /not closed/],
  ["{{#each @root.rooms}}".repeat(15) + "{{/each}}".repeat(15), /repeats too much/],
])("refuses %s, with its line", (template, message) => {
  const [line] = complaints(box(`vars: { name: Ada, rooms: [a, b, c, d] }\n${cwd(template)}`));
  expect(line).toMatch(/^7: hosts.box.config.terminal.cwd.template: /);
  expect(line).toMatch(message);
});

test.each([
  ["vars: { host: a }", /reserved/],
  ["vars: { key: { secret: { env: A } } }", /cannot be a secret/],
  ['vars: { a: { template: "{{host}}" } }', /cannot be a template/],
])("refuses %s", (keys, message) => {
  expect(complaints(box(keys))).toEqual([expect.stringMatching(message)]);
});

test("any text of a variable stays text", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom("{{", "}}", "host", "\\", "<", "&", "'", "$&", " ") }), (name) => {
      const { config } = specOf(box(`vars: { name: ${JSON.stringify(name)} }\n${cwd("/{{name}}")}`));
      expect(config).toEqual({ terminal: { cwd: `/${name}` } });
    }),
    { seed: 20, numRuns: 30 },
  );
});

const files = {
  "soul.md.hbs": "\ufeffYou help {{name}}.\r\nYou are {{profile}} on {{host}}.\r\n",
  "plain.md": "Write {{name}} as it is.\n",
  "run.sh.hbs": "echo {{quote name}}\n",
  "skills/greet/SKILL.md.hbs": "Greet {{name}}.\n",
  "skills/greet/letter.hbs": "Dear {{them}}\n",
};

test("a file that ends in .hbs is filled in for each agent, and any other stays as it is", () => {
  const inventory = load({
    ...files,
    "inventory/fleet.yaml": box(`vars: { name: all, unused: 1 }
persona: plain.md
files: { ~/motd: { source: soul.md.hbs } }
profiles:
  ada: { vars: { name: Ada L }, persona: soul.md.hbs, skills: skills, jobs: { j: { schedule: every 1h, script: run.sh.hbs } } }`),
  });
  const target = targetIn(inventory, inventory.hosts[0]!);
  const rendered = renderedFiles(target, inventory.root);
  const ada = ["SOUL.md", "scripts/hermes-fleet/j/run.sh", "skills/greet/SKILL.md", "skills/greet/letter.hbs"];
  const paths = ["motd", ".hermes/SOUL.md", ...ada.map((name) => `.hermes/profiles/ada/${name}`)];
  expect(paths.map((path) => `${rendered.get(`/home/agent/${path}`)}`)).toEqual([
    "You help all.\nYou are default on box.\n",
    "Write {{name}} as it is.\n",
    "You help Ada L.\nYou are ada on box.\n",
    "echo 'Ada L'\n",
    "Greet Ada L.\n",
    "Dear {{them}}\n",
  ]);
  expect(JSON.stringify(target)).not.toContain("unused");
});

test("an unknown name in a file is an error with that file's line", () => {
  const inventory = box("vars: { name: a }\npersona: soul.md.hbs");
  expect(complaints({ "soul.md.hbs": "One.\nTwo, {{nmae}}.\n", "inventory/fleet.yaml": inventory })).toEqual([
    '7: hosts.box.persona: soul.md.hbs:2: "nmae" is not among vars; did you mean "name"?',
  ]);
});
