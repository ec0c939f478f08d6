// Measures the optimised site in dist/: `scripts/web && node tests/browser/bench.js`. Run it on a quiet machine.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { files, hostApp, launch, listen } from "./harness.js";
import { CORS, POSTGRES_DOCS, job, manyRecords, parse, press, save, status } from "./site.js";
import { FIRST_PAGES, weigh } from "./weigh.js";

/** @import { Page } from "playwright-core" */

const ROUNDS = Number(process.env.ROUNDS ?? 5);
const CONCURRENCY = 4;

const [browser, app, docs] = await Promise.all([launch(), hostApp(), listen(files(POSTGRES_DOCS, "/", CORS))]);

/** @param {number[]} times */
function summary(times) {
  const sorted = times.toSorted((a, b) => a - b).map(Math.round);
  return { median: sorted[sorted.length >> 1], text: `${sorted[sorted.length >> 1]} ms (${sorted[0]} to ${sorted.at(-1)})` };
}

/**
 * Starts a stopwatch in the page, from its next click or change until its status says "Finished".
 * It also keeps the longest main-thread task; the browser reports none under 50 ms.
 * @param {Page} page
 */
function watch(page) {
  return page.evaluateHandle(() => {
    const seen = { began: 0, took: 0, longestTask: 0 };
    for (const kind of ["click", "change"]) addEventListener(kind, () => (seen.began ||= performance.now()), true);
    new PerformanceObserver((list) => {
      seen.longestTask = Math.max(seen.longestTask, ...list.getEntries().map((task) => task.duration));
    }).observe({ type: "longtask" });
    const ended = new Promise((resolve) => {
      new MutationObserver(() => {
        if (document.querySelector("[role=status]")?.textContent?.includes("Finished")) resolve((seen.took ||= performance.now() - seen.began));
      }).observe(document.body, { subtree: true, childList: true, characterData: true });
    });
    return { seen, ended };
  });
}

/**
 * A crawl in a fresh profile, so loading and compiling the engine are part of its time.
 * @param {boolean} afterLesson whether the lessons' service worker is there to see each request
 */
async function crawl(afterLesson) {
  const page = await browser.newPage();
  if (afterLesson) {
    await page.goto(`${app.url}#/learn/robots`);
    await page.evaluate(() => navigator.serviceWorker.ready);
    await page.goto("about:blank");
  }
  await page.goto(app.url + job("browser", { url: `${docs.origin}/index.html`, "per-host": String(CONCURRENCY) }));
  await page.waitForSelector("#start-url");
  const watcher = await watch(page);
  await page.locator(".launch-bar button").dispatchEvent("click");
  const seen = await watcher.evaluate((it) => it.ended.then(() => it.seen));
  const urls = parse(await save(page, "Export JSONL")).map((record) => record.url);
  await page.close();
  return { ...seen, urls };
}

/** @param {string[]} urls */
async function bareLoop(urls) {
  const page = await browser.newPage();
  await page.goto(`${app.url}practice/`);
  const took = await page.evaluate(async ({ queue, loops }) => {
    const began = performance.now();
    const loop = async () => {
      for (let url = queue.pop(); url; url = queue.pop()) await (await fetch(url, { cache: "no-store" })).arrayBuffer();
    };
    await Promise.all(Array.from({ length: loops }, loop));
    return performance.now() - began;
  }, { queue: urls, loops: CONCURRENCY });
  await page.close();
  return took;
}

/** The time from a fresh profile to a lesson's first picture, and the longest task while the lessons are used. */
async function lessons() {
  for (const [address, selector] of Object.entries(FIRST_PAGES).filter(([address]) => address.startsWith("#/learn"))) {
    const times = [];
    for (let round = 0; round < ROUNDS; round++) {
      const page = await browser.newPage();
      await page.goto(app.url + address, { waitUntil: "commit" });
      times.push(await (await page.waitForFunction((it) => document.querySelector(it) && performance.now(), selector)).jsonValue() || 0);
      await page.close();
    }
    console.log(`First picture of ${address}: ${summary(times).text}`);
  }
  const page = await browser.newPage();
  await page.goto(`${app.url}#/learn`);
  await page.waitForSelector(".learn-index a");
  const watcher = await watch(page);
  const links = await page.locator(".learn-index a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
  for (const [index, link] of links.entries()) {
    await page.goto(app.url + link);
    await page.waitForSelector(`.lesson header small:has-text("/ ${index + 1} ·")`);
    for (const experiment of await page.locator(".lesson-experiments button").all()) await experiment.click();
    await page.locator(".lesson-seed input").fill("7");
  }
  console.log(`Longest task over every lesson's experiments: ${(await watcher.evaluate(({ seen }) => seen.longestTask)) || "under 50"} ms`);
  await page.close();
}

async function largeTable() {
  const folder = await mkdtemp(join(tmpdir(), "dragline-"));
  await writeFile(join(folder, "pages.jsonl"), manyRecords(100_000));
  const page = await browser.newPage();
  await page.goto(app.url);
  const watcher = await watch(page);
  /**
   * @param {string} name
   * @param {() => Promise<unknown>} act
   */
  const step = async (name, act) => {
    await watcher.evaluate(({ seen }) => (seen.longestTask = 0));
    await act();
    await page.waitForTimeout(300);
    console.log(`  ${name}: longest task ${(await watcher.evaluate(({ seen }) => seen.longestTask)) || "under 50"} ms`);
  };
  console.log("100,000 records");
  await step("open", async () => {
    await page.locator("[type=file]").setInputFiles(join(folder, "pages.jsonl"));
    console.log(`  read in ${Math.round(await watcher.evaluate((it) => it.ended.then(() => it.seen.took)))} ms`);
    await status(page);
  });
  await step("scroll", async () => {
    await page.locator(".grid").hover();
    for (let turn = 0; turn < 60; turn++) await page.mouse.wheel(0, 50_000);
  });
  await step("search", () => page.getByRole("searchbox").pressSequentially("page 77"));
  await step("clear the search", () => page.getByRole("searchbox").fill(""));
  await step("sort by URL", () => page.locator("th button", { hasText: "URL" }).click());
  await step("sort by size", () => page.locator("th button", { hasText: "Size" }).click());
  await step("filter", () => page.getByLabel("Filter").selectOption("Failed"));
  await step("graph", () => page.getByRole("tab", { name: "Graph" }).click());
  await step("export", () => Promise.all([page.waitForEvent("download"), press(page, "Export JSONL")]));
  await rm(folder, { recursive: true });
}

console.log(`Chromium ${browser.version()}`);
for (const [address, selector] of Object.entries(FIRST_PAGES)) {
  console.log(`First load of ${address}: ${await weigh(browser, address, selector)} bytes gzipped`);
}

const [crawls, loops] = [/** @type {Awaited<ReturnType<typeof crawl>>[]} */ ([]), /** @type {number[]} */ ([])];
/** @type {number[]} */
const laterCrawls = [];
for (let round = 0; round < ROUNDS; round++) {
  crawls.push(await crawl(false));
  laterCrawls.push((await crawl(true)).took);
  loops.push(await bareLoop(crawls[round].urls));
}
const [ours, bare] = [summary(crawls.map(({ took }) => took)), summary(loops)];
console.log(`${crawls[0].urls.length} pages, ${CONCURRENCY} at a time, median of ${ROUNDS}`);
console.log(`  crawl ${ours.text}, bare fetch loop ${bare.text}: ${(ours.median / bare.median).toFixed(2)}x`);
console.log(`  after a visit to the lessons ${summary(laterCrawls).text}`);
console.log(`  longest task ${Math.max(...crawls.map(({ longestTask }) => longestTask)) || "under 50"} ms`);
await largeTable();
await lessons();

await browser.close();
[app, docs].forEach((server) => server.close());
