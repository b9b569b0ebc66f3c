// Personas, skills and the scripts of jobs.
import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { posix } from "node:path";
import { filesOf, seedsOf, type Content } from "../../../components/profiles/host/content.js";
import { isSeeded, seedHolding } from "../../../components/profiles/host/seeds.js";
import { isWithin } from "../../../components/spec/fields.js";
import { ignoredNames, isSkillTemplate, isTemplateFile } from "../../../components/spec/project-files.js";
import { observe } from "../../converge/index.js";
import { sha256 } from "../../hash.js";
import type { FileWrite } from "../../inventory/edit/draft.js";
import type { Json } from "../../json.js";
import { projectPath } from "../../project.js";
import { sh } from "../../shell.js";
import { CannotPull, ownFolderOf, plainBytes, type Candidate, type Pulled, type Subject } from "./candidate.js";
import { isWritable } from "./project-paths.js";

const mostFiles = 500;
const mostBytes = 10 * 1024 * 1024;

const contentOf = ({ host, agent }: Subject): Content => host.target.content?.[agent.folder] ?? {};
const appliedOf = ({ inspection, agent }: Subject): Record<string, string> =>
  (inspection.manifests.own?.applied as { content?: Record<string, Record<string, string>> }).content?.[agent.folder] ??
  {};

const changedInBoth = (name: string): CannotPull =>
  new CannotPull(`${name} has also changed in the project since it was applied; merge the two by hand`);

export function contentCandidates(subject: Subject): Candidate[] {
  const { agent, spec, inspection, host, undeclared } = subject;
  if (!spec) return [];
  const { root } = host.controller;
  const content = contentOf(subject);
  const edited = inspection.plan.changes.flatMap(({ kind, item, cause }) =>
    ["persona", "skill", "script"].includes(kind) && cause === "edited" ? posix.relative(agent.place, item) : [],
  );
  const isEdited = (whole: string): boolean => edited.some((name) => isWithin(name, whole));
  const seeds = seedsOf(content, root);
  const skills = (content.skills ?? []).flatMap((pinned) => {
    const names = [...(filesOf({ skills: [pinned] }, root)?.keys() ?? [])].filter((name) => !seeds.includes(name));
    return [...new Set(names.map((name) => seedHolding(name, names)))].map((folder): Candidate => {
      const read = (): Promise<Pulled> => pullDeclaredSkill(subject, folder, pinned.source);
      return { item: itemOf(folder), isDrift: isEdited(folder), read };
    });
  });
  const scripts = Object.entries(content.scripts ?? {}).flatMap(([path, { source }]): Candidate[] => {
    const read = async (): Promise<Pulled> => {
      if (isTemplateFile(source) || !isWritable(subject, source))
        throw new CannotPull(`${source} is a template, or is outside the project`);
      return { files: [{ file: source, content: await readOneText(subject, `scripts/${path}`) }] };
    };
    return isEdited(`scripts/${path}`) ? [{ item: `jobs.${path.split("/")[1]}.script`, isDrift: true, read }] : [];
  });
  const learnt = undeclared.flatMap(({ kind, name }): Candidate[] =>
    kind === "skills"
      ? [
          {
            item: itemOf(`skills/${name}`),
            isDrift: false,
            isUndeclared: true,
            read: () => pullNewSkill(subject, name),
          },
        ]
      : [],
  );
  const persona = { item: "persona", isDrift: isEdited("SOUL.md"), read: () => pullPersona(subject) };
  return [persona, ...skills, ...scripts, ...learnt];
}

const itemOf = (folder: string): string => folder.replace("/", ".");

async function readOneText(subject: Subject, name: string): Promise<Buffer> {
  const path = `${subject.agent.place}/${name}`;
  const bytes = (await observe(subject.host, [{ file: path }])).file(path)?.bytes;
  if (!bytes?.toString().trim() || !isUtf8(bytes)) throw new CannotPull("on the host it is missing, empty or not text");
  const [declared, applied] = [
    filesOf(contentOf(subject), subject.host.controller.root)?.get(name),
    appliedOf(subject)[name],
  ];
  if (declared && applied && !isSeeded(applied) && declared.sha256 !== applied && declared.sha256 !== sha256(bytes))
    throw changedInBoth(name);
  return plainBytes(subject, bytes);
}

/** A template, a seed and a file outside the project stay as they are, and the agent gets a file of its own. */
async function pullPersona(subject: Subject): Promise<Pulled> {
  const { source, isSeed, sha256: declared } = contentOf(subject).persona ?? {};
  const content = await readOneText(subject, "SOUL.md");
  if (sha256(content) === declared) return {};
  if (source && !isSeed && !isTemplateFile(source) && isWritable(subject, source))
    return { files: [{ file: source, content }] };
  const file = `${ownFolderOf(subject)}/SOUL.md`;
  return { keys: [[["persona"], file]], files: [{ file, content }] };
}

/** By path within the profile's folder. Links are not followed, and do not come along. */
async function readSkill(subject: Subject, folder: string): Promise<Map<string, Required<Omit<FileWrite, "file">>>> {
  const { host, agent } = subject;
  const list = (test: string): string =>
    `${sh`may_walk ${`${agent.place}/${folder}`} && cd ${agent.place} && find -H ${folder} -type f`} ${test} -print0 | head -c 200000`;
  const scripts = [list(""), list("-perm -100"), sh`du -skH ${`${agent.place}/${folder}`}`];
  const listed = await observe(
    host,
    scripts.map((script) => ({ script })),
  );
  const [all = [], executables = []] = scripts
    .slice(0, 2)
    .map((script) => listed.output(script).split("\0").slice(0, -1));
  const names = all.filter((name) => !name.split("/").some((part) => ignoredNames.has(part)));
  if (all.length > mostFiles || parseInt(listed.output(scripts[2]!)) * 1024 > mostBytes) {
    throw new CannotPull(`it has over ${mostFiles} files or 10 MB`);
  }
  const odd = names.find(
    (name) =>
      !isWithin(name, folder) ||
      posix.normalize(name) !== name ||
      /[\\\p{Cc}\ufffd]/u.test(name) ||
      isSkillTemplate(name),
  );
  if (odd) throw new CannotPull(`it has a file whose name cannot be used in the project: ${host.redactor.text(odd)}`);
  if (names.length === 0)
    throw new CannotPull("it is gone from the host; delete it in the project if that is what you want");
  const read = await observe(
    host,
    names.map((name) => ({ file: `${agent.place}/${name}` })),
  );
  const bytesOf = (name: string): Buffer =>
    plainBytes(subject, read.file(`${agent.place}/${name}`)?.bytes ?? Buffer.alloc(0));
  return new Map(names.map((name) => [name, { content: bytesOf(name), executable: executables.includes(name) }]));
}

/** Takes each file that differs from what was applied, so that an edit in the project that is yet to be applied stays. */
async function pullDeclaredSkill(subject: Subject, folder: string, source: string): Promise<Pulled> {
  const { root } = subject.host.controller;
  const [declared, applied] = [filesOf(contentOf(subject), root)!, appliedOf(subject)];
  const found = await readSkill(subject, folder);
  const isOneSkill = ["SKILL.md", "SKILL.md.hbs"].some((name) => existsSync(projectPath(root, `${source}/${name}`)));
  const names = new Set([...found.keys(), ...[...declared.keys()].filter((name) => isWithin(name, folder))]);
  const files = [...names].flatMap((name): FileWrite[] => {
    const [theirs, ours] = [found.get(name), declared.get(name)];
    const hash = theirs && sha256(theirs.content);
    const file = posix.join(source, ...name.split("/").slice(isOneSkill ? 2 : 1));
    if (hash === ours?.sha256) return theirs?.executable === ours?.executable ? [] : [{ file, ...theirs }];
    if (hash === applied[name]) return [];
    if (ours?.sha256 !== applied[name]) throw changedInBoth(name);
    if (ours?.vars) throw new CannotPull(`${name} comes from a template; edit that by hand`);
    return [{ file, ...theirs }];
  });
  return { files };
}

async function pullNewSkill(subject: Subject, name: string): Promise<Pulled> {
  const source = `${ownFolderOf(subject)}/skills`;
  const found = await readSkill(subject, `skills/${name}`);
  const files = [...found].map(([path, file]) => ({ file: `${ownFolderOf(subject)}/${path}`, ...file }));
  const sources: Json[] = [subject.spec!.skills ?? []].flat();
  return { files, keys: sources.includes(source) ? [] : [[["skills"], [...sources, source]]] };
}
