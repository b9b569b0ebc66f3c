// Tab in the real shells.
import { afterAll, expect, test } from "vitest";
import { exits } from "../support/fleet.js";
import { Folder } from "../support/folder.js";
import { checkout } from "../support/project.js";

const folder = new Folder();
afterAll(() => folder.remove());
folder.write("Pulumi.yaml", "name: fleet\nruntime: nodejs\n");
folder.write("inventory/fleet.yaml", 'groups: { office: {} }\nhosts: { box1: {}, box2: {}, "box$(touch ran)": {} }\n');

/** Each prints what the shell offers for the line in $LINE. */
const offers = {
  bash: `. /usr/share/bash-completion/bash_completion; source <(hermes-fleet completion bash)
    COMP_LINE=$LINE COMP_POINT=\${#LINE} COMP_WORDS=($LINE); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
    $(complete -p hermes-fleet | cut -d' ' -f3) 2>/dev/null; printf '%s\\n' "\${COMPREPLY[@]}"`,
  fish: "hermes-fleet completion fish | source; complete --do-complete $LINE | cut -f1",
  zsh: `zmodload zsh/zpty; zpty shell zsh -fi
    zpty -w shell 'autoload compinit; compinit -uD; source <(hermes-fleet completion zsh)'
    zpty -w shell 'every() { _main_complete; compstate[insert]=all }; zle -C every complete-word every'
    zpty -w shell 'note() { local typed=\${#\${=BUFFER}}; zle every; print -rl -- \${\${=BUFFER}[typed,-1]} >offered }; zle -N note; bindkey "^I" note'
    zpty -w -n shell "$LINE"$'\\t'
    for try in {1..200}; do [[ -s offered ]] && break; zpty -rt shell >/dev/null; sleep 0.1; done; cat offered; rm offered`,
};

test.each(
  Object.keys(offers).flatMap((shell) => [
    [shell, "dri", ["drift"]],
    [shell, "up --allow-s", ["--allow-stale"]],
    [shell, "drift --host bo", ["box1", "box2"]],
    [shell, "show bo", ["box1", "box2"]],
    [shell, "add host --group o", ["office"]],
  ]),
)(
  "%s completes %j",
  async (shell, line, words) => {
    const script = `mkdir -p bin; ln -sf ${checkout}bin/hermes-fleet.js bin/hermes-fleet
    PATH=$PWD/bin:$PATH HOME=$PWD LINE="hermes-fleet $1" exec ${shell} -c "$2"`;
    const { stdout } = await exits(0, folder.run("sh", "-c", script, "sh", line, offers[shell]));
    expect(stdout.trim().split("\n").sort()).toEqual(words);
    expect(folder.files()).not.toContain("ran");
  },
  30_000,
);
