// The views, on the demo site and on opened files.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { PHONE, useApp } from "./harness.js";
import { html, job, manyRecords, openFile, parse, press, save, site, status } from "./site.js";

/** @import { Page } from "playwright-core" */

const open = useApp();
const DEMO = { url: "https://teagarden.test/", delay: "0" };

/**
 * The cells of one column that are rendered.
 * @param {Page} page
 * @param {number} number
 */
function column(page, number) {
  return page.locator(`tbody td:nth-child(${number})`).allInnerTexts();
}

/**
 * @param {Page} page
 * @param {string} name
 */
function tab(page, name) {
  return page.getByRole("tab", { name }).click();
}

test("the page says what it is before the wasm arrives, and if it never does", async (t) => {
  const page = await open(t, "practice/");
  await page.route("**/*.wasm", (route) => route.abort());
  await page.goto(new URL("..", page.url()).href);
  await page.getByRole("heading", { name: "Crawl a site" }).waitFor();
  await page.getByText("The app could not be loaded").waitFor();
});

test("one click crawls the demo, with no request that leaves the app's folder", async (t) => {
  const page = await open(t, "", PHONE);
  /** @type {string[]} */
  const requests = [];
  page.context().on("request", (request) => requests.push(request.url()));
  await press(page, "Start");
  assert.match(await status(page), /\d\d fetched, [1-9] skipped, [1-9] failed/);
  assert.deepEqual(requests.filter((url) => !url.startsWith(new URL(".", page.url()).href)), []);
  for (const name of ["Timeline", "Pages", "Graph"]) {
    await tab(page, name);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width, name);
  }
});

test("the graph, the timeline and the tables all lead to why a URL was fetched or left", async (t) => {
  const page = await open(t, job("demo", DEMO), { reducedMotion: "reduce" });
  await press(page, "Start");
  await status(page);
  const details = page.getByRole("complementary", { name: "Details" });

  await page.getByLabel("Filter").selectOption("robots.txt");
  await page.getByRole("group", { name: "Pages" }).press("ArrowDown");
  assert.match(await details.innerText(), /robots.txt says Disallow[^]*The way here/);
  await page.keyboard.press("Escape");
  await details.waitFor({ state: "detached" });

  await tab(page, "Not followed");
  await page.getByRole("cell", { name: "Trap", exact: true }).first().click();
  await details.getByText("this rule kept it out").waitFor();

  await tab(page, "Graph");
  await page.getByRole("img", { name: "A graph" }).click();
  await details.getByText("It is a seed").waitFor();

  await tab(page, "Timeline");
  await page.getByRole("img", { name: "over time" }).click({ position: { x: 16, y: 76 } });
  await details.getByRole("link", { name: "/robots.txt" }).waitFor();
});

test("a listing becomes rows that can be sorted and saved", async (t) => {
  const page = await open(t);
  await press(page, "A shop into a table");
  await status(page);
  await page.getByRole("columnheader", { name: "price" }).getByRole("button").dblclick();
  assert.deepEqual((await column(page, 2)).slice(0, 3), ["1325.0", "1060.0", "930.0"].map((it) => it.replace(".0", "")));
  const lines = (await save(page, "Rows as CSV")).trimEnd().split("\r\n");
  assert.deepEqual([lines[0], lines.length], ["\ufeffname,price,origin,_page,_detail", 51]);
  assert.equal(parse(await save(page, "Rows as JSONL")).length, 50);
});

test("the examples of an API, Markdown and a login each do their job", async (t) => {
  const page = await open(t);
  await press(page, "Page through an API");
  await page.getByRole("tab", { name: "Rows 49" }).waitFor();
  await press(page, "Behind a login");
  await page.getByRole("cell", { name: "/members/", exact: true }).waitFor();
  await tab(page, "Not followed");
  await page.getByLabel("Filter").selectOption("Logout link");
  assert(!page.url().includes("password"));
  await press(page, "Articles into Markdown");
  await page.getByRole("cell", { name: "/blog/brewing" }).click();
  assert.match(await page.getByRole("complementary").locator("pre").innerText(), /^# /);
});

test("a link check names every page that links to a broken target", async (t) => {
  const closed = await site(t, {}, { cors: false });
  const { origin } = await site(t, { "/": html("Home", "/a", "/gone", closed.origin), "/a": html("A", "/gone", "/#nowhere") });
  const page = await open(t, job("browser", { url: origin, check: "external,fragments", retries: "0", "ignore-robots": "true" }));
  await press(page, "Start");
  await status(page);
  assert.deepEqual(await column(page, 1), ["HTTP error", "HTTP error", "No such fragment", "Could not be tested"]);
  const lines = (await save(page, "Links as CSV")).replaceAll(origin, "").trimEnd().split("\r\n").slice(1);
  assert.deepEqual(lines.map((line) => line.split(",", 3).join(" ")), ["/ /gone http_status", "/a /gone http_status", "/a /#nowhere dead_fragment"]);
  assert((await save(page, "HTML report")).includes("/gone"));
});

test("100,000 records can be scrolled, searched, filtered and sorted", async (t) => {
  const page = await open(t);
  await openFile(page, manyRecords(100_000));
  await status(page);
  await page.getByRole("group", { name: "Pages" }).press("End");
  await page.getByRole("cell", { name: "第99999页" }).waitFor();
  assert((await page.getByRole("row").count()) < 40);
  await page.getByRole("searchbox").fill("PAGE 7777");
  await page.getByText("11 of 100,000").waitFor();
  await page.getByRole("searchbox").fill("");
  await page.getByLabel("Filter").selectOption("Failed");
  await page.getByText("100 of 100,000").waitFor();
  await page.getByRole("columnheader", { name: "Title" }).getByRole("button").click();
  assert.equal((await column(page, 3))[0], "Page 10999 第10999页");
});

test("a dropped file reads as an editor saved it, and a bad line costs no other", async (t) => {
  const page = await open(t);
  const [first, second] = manyRecords(2).split("\n");
  const dataTransfer = await page.evaluateHandle((text) => {
    const data = new DataTransfer();
    data.items.add(new File([text], "edited.jsonl"));
    return data;
  }, `\ufeff${first}\r\n\r\n{"url": "javascript:alert(1)"}\r\n${second}`);
  await page.getByRole("heading", { name: "Try a job" }).dispatchEvent("drop", { dataTransfer });
  await status(page, "edited.jsonl");
  await page.getByText("the first is line 3").waitFor();
  assert.deepEqual(await column(page, 3), ["Page 0 第0页", "Page 1 第1页"]);
  await openFile(page, "url,title\nhttps://example.test/,Home");
  await status(page, "holds no dragline records");
});

test("the address holds the settings but no secret, and starts nothing", async (t) => {
  const { origin, requests } = await site(t, {});
  const page = await open(t);
  await page.getByRole("radio", { name: "Native" }).check();
  await page.getByLabel("Start URL").fill(origin.replace("//", "//me:hunter2@"));
  await press(page, "Settings");
  await page.getByText("Requests", { exact: true }).click();
  await page.getByLabel("header").fill("X-Key: hunter2");
  await page.getByLabel("depth").fill("3");
  await page.getByRole("radio", { name: "This browser" }).check();
  assert.equal(new URL(page.url()).hash, job("browser", { url: origin, depth: "3" }));
  const shared = await open(t, page.url());
  await shared.getByText(`dragline crawl ${origin} --depth 3`).waitFor();
  await sleep(500);
  assert.equal(requests.length, 0);
});

test("a crawl and its results outlast a visit to another page", async (t) => {
  const page = await open(t, job("demo", DEMO));
  await press(page, "Start");
  await page.getByRole("link", { name: "Tools" }).click();
  await page.getByRole("heading", { name: "Field builder" }).waitFor();
  await press(page, "中文");
  await page.getByRole("heading", { name: "字段构建器" }).waitFor();
  await page.getByRole("link", { name: "抓取", exact: true }).click();
  await status(page, "已完成");
  assert.equal(await page.getByRole("main").count(), 1);
});
