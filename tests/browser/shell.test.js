import assert from "node:assert/strict";
import { test } from "node:test";
import { useApp } from "./harness.js";

const open = useApp();

test("language and theme follow the browser, then the reader's choice", async (t) => {
  const page = await open(t, "", { locale: "zh-CN", colorScheme: "dark" });
  await page.getByRole("button", { name: "浅色主题" }).click();
  await page.getByRole("button", { name: "English" }).click();
  await page.reload();
  await page.getByRole("button", { name: "Dark theme" }).waitFor();
  assert.equal(await page.locator("html").getAttribute("data-theme"), "light");
  assert.equal(await page.locator("html").getAttribute("lang"), "en");
});
