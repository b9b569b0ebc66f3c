import { Option, type Command } from "commander";
import { permissionNames } from "../../../components/tcc/host/clients.js";
import { hostCommand } from "../define.js";

export function macs(program: Command): void {
  const tcc = hostCommand(
    program,
    "tcc",
    "list what a person must still click at each Mac; exit 0 nothing, 2 something, 3 could not check",
    () => import("../commands/tcc.js"),
  );
  // `tcc` takes the options that it shares with its subcommands, wherever they stand.
  tcc.hook("preSubcommand", (_, subcommand) => {
    for (const [name, value] of Object.entries(tcc.opts())) subcommand.setOptionValue(name, value);
  });
  hostCommand(
    tcc,
    "reset <bundle-id>",
    "clear one app's stale privacy grants, so that they can be given again",
    () => import("../commands/tcc-reset.js"),
  )
    .addOption(
      new Option("--grant <name>", "clear this grant, even if it is not seen to be stale").choices(permissionNames),
    )
    .option("-y, --yes", "with --grant, do not ask first");
  hostCommand(
    tcc,
    "profile <dir>",
    "write each Mac's privacy profile for MDM to <dir>/<host>.mobileconfig",
    () => import("../commands/tcc-profile.js"),
  );
}
