import { homedir, userInfo } from "node:os";
import { expect, test, vi } from "vitest";
import { Host } from "../../../src/converge/host.js";
import { observeIdentified } from "../../../src/converge/identity.js";
import { ConnectionPool } from "../../../src/ssh/pool.js";

const here = { platform: `${process.platform}-${process.arch}`, user: userInfo().username, home: homedir() };

const hostAs = (machine, { connect }) =>
  Host.connect({ name: "here", login: { ssh: "local" }, machine }, { root: "/", connect });

test("a connection is asked once, and its answer still refuses a declaration that differs", async () => {
  const pool = new ConnectionPool();
  const host = await hostAs(here, pool);
  const roundTrips = vi.spyOn(host.connection, "run");
  await observeIdentified(host);
  await observeIdentified(await hostAs(here, pool));
  await expect(observeIdentified(await hostAs({ ...here, home: "/elsewhere" }, pool))).rejects.toThrow(
    `its home is ${here.home}, not /elsewhere`,
  );
  expect(roundTrips).toHaveBeenCalledOnce();
});
