// The controller's side of `templates/audit/survey.sh`. All that it lists is the agent's to write, and so untrusted.
import { hostScript, type Observed, type Probe } from "../../../src/converge/index.js";
import { systemManagedFolder } from "../../../src/hermes/access-keys.js";
import type { Survey } from "../render.js";

type RecordType = "profile" | "parked" | "deleted" | "link" | "file" | "unreadable" | "plugin" | "skill" | "headers";

const largestFile = 1024 * 1024;

export const settingsFiles = { config: "config.yaml", env: ".env" } as const;

function scriptFor({ hermesHome, profiles, lists }: Survey): string {
  const variables = { survey_home: hermesHome, survey_profiles: profiles.join(" "), survey_lists: lists.join(" ") };
  return hostScript("audit/survey", variables);
}

export function surveyProbes(survey: Survey): Probe[] {
  const system = Object.values(settingsFiles).map((name) => ({ file: `${systemManagedFolder}/${name}` }));
  return [{ script: scriptFor(survey) }, ...system];
}

export class Listing {
  private readonly records = new Map<string, Map<string, string>>();

  constructor(survey: Survey, observed: Observed) {
    const fields = observed.output(scriptFor(survey)).split("\0");
    for (let at = 1; at + 2 < fields.length; at += 3) {
      const [said, path, text] = fields.slice(at, at + 3) as [string, string, string];
      const type = said === "file" && Buffer.byteLength(text) > largestFile ? "unreadable" : said;
      this.records.set(type, (this.records.get(type) ?? new Map<string, string>()).set(path, text));
    }
  }

  /** With `folder`, only those that are it, or are below it. */
  paths(type: RecordType, folder = ""): string[] {
    return [...(this.records.get(type)?.keys() ?? [])].filter((path) => `${path}/`.startsWith(`${folder}/`));
  }

  has(type: RecordType, path: string): boolean {
    return this.text(type, path) !== undefined;
  }

  text(type: RecordType, path: string): string | undefined {
    return this.records.get(type)?.get(path);
  }
}
