// `status`, `agents` and `audit` beside `drift`, on hosts whose logs and receipts are as long as `status` ever reads.
// usage: scripts/bench status [HOSTS] [ROUNDS]
import { startLab } from "../test/lab/index.js";
import { fleet } from "./support/commands.js";
import { atMost, printTable, Samples } from "./support/measure.js";
import { onEach, profiles, workOn } from "./support/work.js";

const [hosts = 50, rounds = 5] = process.argv.slice(2).map(Number);
const lab = await startLab({ hosts });
const samples = new Samples(lab);
const project = workOn(lab);

// The stand-in logs nothing, so it is given the lines of real Hermes.
const turn = [
  "INFO [s1] agent.turn_context: conversation turn: session=s1 model=mock provider=custom platform=telegram history=4 msg='Hello'",
  "INFO [s1] agent.conversation_loop: API call #1: model=mock provider=custom in=9000 out=40 total=9040 latency=1.2s",
  "INFO [s1] agent.conversation_loop: Turn ended: reason=text_response(finish_reason=stop) model=mock api_calls=1/90",
];
const warning = ["WARNING tools.registry: check_fn check_browser_requirements returned False"];
const fill = (lines, path) => `yes "${lines.map((line) => `$now ${line}`).join("\n")}" | head -c 1M >${path}`;
const fillLogs = profiles
  .filter(({ running }) => running)
  .flatMap(({ folder }) => [fill(turn, `${folder}/logs/agent.log`), fill(warning, `${folder}/logs/errors.log`)]);

try {
  await fleet(project, "up", "--yes");
  await onEach(
    lab,
    `cd /home/agent
    now=$(date '+%F %T,000')
    ${fillLogs.join("\n")}
    receipts=$(cat .hermes-fleet/receipts.jsonl)
    for _ in $(seq 50); do printf '%s\\n' "$receipts"; done >>.hermes-fleet/receipts.jsonl
    chown -R agent: .hermes`,
  );
  await samples.interleave(rounds, {
    drift: () => fleet(project, "drift"),
    status: () => fleet(project, "status"),
    agents: () => fleet(project, "agents"),
    audit: () => fleet(project, "audit"),
  });
  samples.print(`${hosts} hosts, with three profiles each`);
  printTable("Target", [atMost("status, times the time of drift", samples.ratio("status", "drift"), 1.5)]);
} finally {
  project.remove();
  await lab.stop();
}
