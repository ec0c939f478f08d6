// A test of the optimised build only, so scripts/test-web names it itself.
import assert from "node:assert/strict";
import { test } from "node:test";
import { hostApp, launch } from "./harness.js";
import { weigh } from "./weigh.js";

test("the first load is at most 1.2 MB gzipped", async (t) => {
  const [browser, app] = await Promise.all([launch(), hostApp()]);
  t.after(() => Promise.all([browser.close(), app.close()]));
  const bytes = await weigh(browser, app.url, "#start-url");
  assert(bytes <= 1_200_000, `${bytes} bytes`);
});
