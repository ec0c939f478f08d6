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

test("each section loads on first use, under one frame that keeps its focus, language and theme", async (t) => {
  const page = await open(t, "#/learn/robots");
  const loaded = () => page.evaluate(() => performance.getEntries().flatMap(({ name }) => name.match(/\w+(?=_bg\.wasm)/) ?? []));
  await page.getByRole("button", { name: "Step" }).click();
  await page.getByRole("button", { name: "中文" }).click();
  assert.deepEqual(new Set(await loaded()), new Set(["learn"]));
  for (const [name, heading] of [["工具", "字段构建器"], ["抓取", "抓取网站，每个网址都有交代。"], ["课程", "爬虫是怎样工作的"]]) {
    await page.getByRole("link", { name, exact: true }).press("Enter");
    await page.getByRole("heading", { name: heading }).waitFor({ timeout: 120_000 });
    await page.locator(".loading").waitFor({ state: "detached" });
    assert.deepEqual([await page.locator("main").count(), await page.locator(".masthead").count()], [1, 1]);
    assert.equal(await page.locator(":focus").innerText(), name);
  }
  await page.getByRole("button", { name: "English" }).click();
  await page.getByRole("heading", { name: "How a crawler works" }).waitFor();
});

test("a change of theme keeps a setting that the address does not hold", async (t) => {
  const page = await open(t, "#/?in=demo&url=example.test");
  await page.getByRole("button", { name: "Settings" }).click();
  await page.getByText("Requests", { exact: true }).click();
  await page.getByLabel("header").fill("X-Key: sesame");
  await page.getByLabel("Start URL").fill("other.test");
  await page.waitForURL(/other\.test/);
  await page.getByRole("button", { name: "Dark theme" }).click();
  await page.getByRole("button", { name: "Light theme" }).waitFor();
  assert.equal(await page.getByLabel("header").inputValue(), "X-Key: sesame");
});
