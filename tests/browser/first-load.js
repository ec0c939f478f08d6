// A test of the optimised build only, so scripts/test-web names it itself.
import assert from "node:assert/strict";
import { test } from "node:test";
import { launch } from "./harness.js";
import { FIRST_PAGES, weigh } from "./weigh.js";

for (const [address, selector] of Object.entries(FIRST_PAGES)) {
  test(`a first load of ${address} is at most 1.2 MB gzipped`, async (t) => {
    const browser = await launch();
    t.after(() => browser.close());
    const bytes = await weigh(browser, address, selector);
    t.diagnostic(`${bytes} bytes`);
    assert(bytes <= 1_200_000, `${bytes} bytes`);
  });
}
