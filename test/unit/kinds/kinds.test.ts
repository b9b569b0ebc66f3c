// Runs the tables beside this file. For one kind: npx vitest run test/unit/kinds -t "^pmset"
import { describe, expect, test } from "vitest";
import { kinds } from "../../../components/kinds.js";
import { checkRow, type Table } from "../../support/planning.js";

const tables = Object.values(import.meta.glob<Table[]>("./*.table.ts", { eager: true, import: "default" })).flat();

test("every kind has a table", () => {
  const without = kinds.filter((kind) => !tables.some((table) => table.kind === kind && table.rows.length > 0));
  expect(without.map((kind) => `kinds[${kinds.indexOf(kind)}], of section ${kind.section}`)).toEqual([]);
});

for (const { name, kind, rows } of tables) {
  describe(name, () => {
    for (const row of rows) (row.fails ? test.fails : test)(`when ${row.when}`, () => checkRow(kind, row));
  });
}
