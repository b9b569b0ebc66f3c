import { expect, test } from "vitest";
import { judgeDisks } from "../../../src/operations/status/disk.js";

const gb = 1024 ** 2;
const df = (total, free, mount = "/") =>
  `Filesystem 1024-blocks Used Available Capacity Mounted on\n/dev/disk3s5 ${total} ${total - free} ${free} 97% ${mount}\n`;

test.each([
  { when: "a large disk is nearly all used, and has room", listings: [df(2000 * gb, 20 * gb)], levels: [] },
  { when: "a small volume is nearly empty", listings: [df(gb / 2, gb / 4)], levels: [] },
  { when: "2 GB are left", listings: [df(100 * gb, 2 * gb)], levels: ["warning"] },
  { when: "home and data share a full disk", listings: [df(gb, 0), df(gb, 0), ""], levels: ["failing"] },
  { when: "root has eaten into the reserve", listings: [df(gb, -8, "/Volumes/My Disk")], levels: ["failing"] },
  { when: "df fails", listings: ["?"], levels: ["unknown"] },
])("finds $levels when $when", ({ listings, levels }) => {
  expect(judgeDisks(listings, 0).map(({ level }) => level)).toEqual(levels);
});
