import { expect, onTestFinished, test, vi } from "vitest";
import { expiresAt } from "../../../components/preloop/host/token.js";

test.each(["2030-01-02T03:04:05", "2030-01-02T03:04:05.000000", "2030-01-02T03:04:05Z", "2030-01-02T04:04:05+01:00"])(
  "%s is the same moment on any controller",
  (text) => {
    // A worker thread cannot change its zone, so this watches what is given to the parser.
    const parse = vi.spyOn(Date, "parse");
    onTestFinished(() => parse.mockRestore());
    expect(expiresAt(text)).toBe(Date.UTC(2030, 0, 2, 3, 4, 5));
    expect(parse).toHaveBeenCalledWith(expect.stringMatching(/(Z|\+01:00)$/));
  },
);
