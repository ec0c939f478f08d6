import assert from "node:assert/strict";
import { exec, execFileSync, spawnSync } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { before, test } from "node:test";
import { promisify } from "node:util";
import { hostApp, listen, PHONE, ROOT, useApp } from "./harness.js";

/** @import { Page } from "playwright-core" */

const open = useApp();
const DRAGLINE = resolve(ROOT, process.env.DRAGLINE ?? join(process.env.CARGO_TARGET_DIR ?? "target", "debug", "dragline"));

before(() => {
  if (!process.env.DRAGLINE) execFileSync("cargo", ["build", "--quiet", "--package", "dragline"], { cwd: ROOT });
});

/**
 * Each lesson's last line with its defaults, its first experiment's, and its quiz's answer.
 * @type {Record<string, [RegExp, RegExp, string]>}
 */
const LESSONS = {
  frontier: [/The queue is empty.*13/, /Trapped: the calendar took 14 of the 16/, "None"],
  links: [/6 different URLs, and all were found/, /got 2 right, made up 5 and missed 4/, "3 or fewer"],
  dedup: [/56 B of memory, but it lost \d of the 85/, /8 B of memory, but it lost \d\d of the 85/, "More than 15"],
  robots: [/Pages fetched: 3\. Never requested: 5/, /The site is closed/, "None"],
  retry: [/All 24 clients were served, after 1[01]\d requests/, /after 132 requests and 63\.\d s, because/, "After 30 s"],
  politeness: [/24 pages .* no host complained/, /touchy\.test had to refuse/, "After 3 s"],
  handlers: [/Both visitors got their own basket/, /After 22 requests, 0 of the 2/, "More than 10"],
  discovery: [/All 37 items were found/, /14 of the 34 items\. The rest lie beyond the gap/, "Under half"],
  streaming: [/Every title is right.*97%/, /most of it for nothing/, "2"],
};
const STILL = /** @type {const} */ ({ reducedMotion: "reduce" });

/**
 * @param {Page} page
 * @param {string} name
 */
const button = (page, name) => page.getByRole("button", { name, exact: true });
/** @param {Page} page */
const line = (page) => page.getByRole("status").innerText();
/** @param {Page} page */
const picture = (page) => page.locator(".lesson-picture:has(svg)").innerHTML();
/** @param {Page} page */
const position = async (page) => (await page.locator(".lesson-position").innerText()).split(" / ").map(Number);
/**
 * @param {Page} page
 * @param {RegExp | string} hasText
 */
const says = (page, hasText) => page.getByRole("status").filter({ hasText }).waitFor();

/**
 * Runs `dragline demo`.
 * @param {string[]} args
 * @param {string} locale
 */
const demo = (args, locale = "C") =>
  spawnSync(DRAGLINE, ["demo", ...args], { encoding: "utf8", env: { ...process.env, LC_ALL: locale } });

for (const [name, [outcome, failure, answer]] of Object.entries(LESSONS)) {
  test(`${name} steps to its outcome, fails when provoked, and answers its quiz`, async (t) => {
    const page = await open(t, `#/learn/${name}`, STILL);
    const [, last = 0] = await position(page);
    const transcript = await page.locator(".lesson-transcript li").allTextContents();
    const pictures = new Set();
    await button(page, "Step").focus();
    for (let step = 1; step <= last; step++) {
      await page.keyboard.press("Enter");
      await page.locator(".lesson-position", { hasText: `${step} / ` }).waitFor();
      assert.equal(await page.getByRole("status").textContent(), transcript[step]);
      pictures.add(await picture(page));
    }
    assert.match(await line(page), outcome);
    assert(pictures.size > last * 0.8, `only ${pictures.size} pictures for ${last} steps`);
    assert.doesNotMatch([...pictures].join(""), /NaN|\binf\b/);

    await page.locator(".lesson-experiments button").first().click();
    await says(page, failure);
    const options = page.locator(".lesson-quiz button");
    await options.filter({ hasNotText: answer }).first().click();
    await says(page, `Not what you predicted. The run says: ${answer}`);
    await options.filter({ hasText: answer }).click();
    await says(page, `You predicted it: ${answer}`);
  });

  test(`${name} gives the same events and narration in wasm as natively`, async (t) => {
    const page = await open(t, `#/learn/${name}?seed=4000000007`, { locale: "zh-CN" });
    const digest = await page.locator(".lesson-transcript summary code").textContent();
    const { stdout } = demo([name, "--seed", "4000000007"], "zh_CN.UTF-8");
    assert.equal(stdout.match(/^运行指纹 (\w{8})$/m)?.[1], digest);
    const native = [...stdout.matchAll(/^ +\d+ [ +~!] (.*)$/gm)].map((match) => match[1]?.replaceAll("`", ""));
    assert.deepEqual(await page.locator(".lesson-transcript li").allTextContents(), native);
    assert(stdout.includes(`  ${await page.locator(".command code").first().textContent()}\n`));
  });
}

test("a run plays, pauses, goes back and resets", async (t) => {
  const page = await open(t, "#/learn/robots");
  await page.getByLabel("Speed").selectOption("4");
  await button(page, "Play").click();
  await says(page, "/shop/tea");
  await button(page, "Pause").click();
  const [paused = 0] = await position(page);
  await page.waitForTimeout(900);
  assert.deepEqual(await position(page), [paused, 10]);
  await button(page, "Back").click();
  await page.getByText(`${paused - 1} / 10`, { exact: true }).waitFor();
  await button(page, "Reset").click();
  await says(page, "Before any page");
});

test("a prediction is judged only when its run has played to the end", async (t) => {
  const page = await open(t, "#/learn/retry");
  await button(page, "After 30 s").click();
  await button(page, "Pause").waitFor();
  assert.equal(await page.locator(".lesson-verdict, .lesson-quiz .right").count(), 0);
  await page.getByLabel("Speed").selectOption("4");
  await says(page, "You predicted it");
  await button(page, "Play").waitFor();
});

test("an edit shows its outcome at once, and a copied link brings it back", async (t) => {
  const page = await open(t, "#/learn/robots", { permissions: ["clipboard-read", "clipboard-write"] });
  await page.getByRole("textbox", { name: "robots.txt" }).fill("User-agent: *\nDisallow: /\nAllow: /shop/tea # 茶 & 100%");
  await says(page, "Pages fetched: 1. Never requested: 7");
  await page.getByLabel("Seed of chance").fill("7");
  await button(page, "Back").click();
  await button(page, "Copy a link to this").click();
  const other = await open(t, await page.evaluate(() => navigator.clipboard.readText()));
  await says(other, await line(page));
  assert.equal(await picture(other), await picture(page));
  await page.reload();
  assert.equal(await page.getByLabel("Seed of chance").inputValue(), "7");
});

test("bad input is named, kept for mending, and only ever text", async (t) => {
  const page = await open(t, "#/learn/frontier?budget=999&order=depth");
  assert.equal(await page.getByRole("alert").innerText(), "budget takes 3 to 30");
  assert(await page.getByLabel("Depth-first").isChecked());
  const site = page.getByLabel("The site: page -> its links");
  await site.fill("/ -> /a\n".repeat(30));
  assert.match(await page.getByRole("alert").innerText(), /site takes up to 24 lines/);
  assert.equal(await site.inputValue(), "/ -> /a\n".repeat(30));
  await site.fill("/ -> /<b>x /shop");
  await says(page, "Pages fetched: 3");
  assert.equal(await page.getByRole("alert").count(), 0);
  assert.equal(await page.locator(".lesson-stage b, .lesson-transcript b").count(), 0);
  assert((await page.locator(".lesson-picture text").allTextContents()).includes("/<b>x"));
});

test("the keyboard alone reaches a lesson's controls and its end", async (t) => {
  const page = await open(t, "#/learn/frontier");
  /** @param {import("playwright-core").Locator} target */
  const tabTo = async (target) => {
    for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
      assert(presses < 40, "Tab never gets there");
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(page.getByLabel("Position"));
  await page.keyboard.press("End");
  await says(page, "The queue is empty");
  await tabTo(page.getByLabel("Breadth-first", { exact: true }));
  await page.keyboard.press("ArrowRight");
  await tabTo(page.getByLabel("The calendar never ends"));
  await page.keyboard.press("Space");
  await says(page, "Trapped");
});

test("every lesson works offline and fits a phone, in both languages", async (t) => {
  for (const locale of ["en-US", "zh-CN"]) {
    const page = await open(t, "#/learn", { ...PHONE, ...STILL, locale });
    // The index runs every lesson, and the browser is slow to compile all of an unoptimised build.
    await page.locator(".learn-index a").first().waitFor({ timeout: 120_000 });
    assert.equal(await page.locator(".learn-index a svg").count(), 9);
    await page.context().setOffline(true);
    await page.locator(".learn-index a").first().click();
    for (const name of Object.keys(LESSONS)) {
      await page.locator(`.lesson header small:has-text("/ ${Object.keys(LESSONS).indexOf(name) + 1} ·")`).waitFor();
      assert.equal(await page.evaluate(() => scrollY), 0, name);
      await page.locator(".lesson-experiments button").first().click();
      await page.locator(".lesson-experiments [aria-pressed=true]").waitFor();
      const [step, last] = await position(page);
      assert.equal(step, last, "with reduced motion, nothing plays by itself");
      const cutOff = await page.locator(".lesson-picture text").evaluateAll((texts) =>
        texts.filter((text) => text.getBoundingClientRect().left < 12 || text.getBoundingClientRect().right > innerWidth - 12).map((text) => text.textContent),
      );
      assert.deepEqual(cutOff.filter(Boolean), [], name);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width, name);
      if (name !== "streaming") await page.locator(".lesson-neighbours .next").click();
    }
  }
});

test("after one visit, any lesson opens in a new tab with the server gone", async (t) => {
  const app = await hostApp();
  t.after(app.close);
  const first = await open(t, `${app.url}#/learn/robots`);
  await first.evaluate(() => navigator.serviceWorker.ready);
  app.close();
  const page = await first.context().newPage();
  // The browser's own cache must not be what answers.
  await (await page.context().newCDPSession(page)).send("Network.clearBrowserCache");
  await page.goto(`${app.url}#/learn/discovery?way=pages&step=999`);
  await says(page, "past the listing's last page");
  const asCrawl = () => fetch("./", { cache: "no-store" }).then(() => "a copy", () => "no answer");
  assert.equal(await page.evaluate(asCrawl), "no answer");
  await page.getByRole("link", { name: "Tools" }).click();
  assert.match(await page.getByRole("alert").innerText(), /could not be loaded/);
  await page.getByRole("link", { name: "Learn" }).click();
  await page.locator(".learn-index a").first().waitFor({ timeout: 120_000 });
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("a change of language keeps the place in the run", async (t) => {
  const page = await open(t, "#/learn/robots");
  await page.getByLabel("404", { exact: true }).check();
  await page.getByLabel("Position").fill("1");
  await says(page, "there is no such file");
  await button(page, "中文").click();
  await says(page, "没有这个文件");
});

test("the terminal lists the lessons, takes settings, and refuses bad ones in a line", () => {
  assert.deepEqual(demo([]).stdout.match(/^[a-z]+(?= )/gm), Object.keys(LESSONS));
  assert.match(demo(["Frontier", "--set", "order=depth", "--set", "trap=yes", "--lang", "en"], "zh_CN").stdout, /! Trapped/);
  /** @type {[string[], RegExp][]} */
  const refusals = [
    [["nothing"], /there is no lesson "nothing"; the lessons are frontier, /],
    [["retry", "--set", "clients=31"], /`clients` takes 4 to 30/],
    [["retry", "--set", "clients"], /not CONTROL=VALUE/],
  ];
  for (const [args, message] of refusals) {
    const { status, stdout, stderr } = demo(args);
    assert.deepEqual([status, stdout, stderr.trim().split("\n").length], [2, "", 1]);
    assert.match(stderr, message);
  }
});

test("every closing command runs, with a real server in place of the made-up hosts", async (t) => {
  const server = await listen((request, response) => {
    const isMissing = /robots\.txt|item\/(?!1$)/.test(request.url ?? "");
    response.writeHead(isMissing ? 404 : 200, { "content-type": "text/html" }).end("<title>Tea</title>");
  });
  const cwd = await mkdtemp(join(tmpdir(), "dragline-"));
  t.after(() => Promise.all([server.close(), rm(cwd, { recursive: true })]));
  for (const name of Object.keys(LESSONS)) {
    const text = demo([name]).stdout.replaceAll(/https?:\/\/\w+\.test(:\d+)?/g, server.origin);
    const [, file] = text.match(/^ {2}# (\S+):$/m) ?? [];
    if (file) await writeFile(join(cwd, file), [...text.matchAll(/^ {2}# {3}(.*)$/gm)].map((match) => match[1]).join("\n"));
    const [, args] = text.match(/^ {2}dragline ((?:crawl|fetch) .*)$/m) ?? [];
    const { stdout } = await promisify(exec)(`"$DRAGLINE" ${args}`, { cwd, env: { DRAGLINE }, timeout: 60_000 });
    assert.match(stdout, /"title":"Tea"/, name);
  }
});
