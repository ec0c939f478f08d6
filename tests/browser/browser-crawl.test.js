// Real fetches from the page.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { files, listen, useApp } from "./harness.js";
import { CORS, DRAGLINE, POSTGRES_DOCS, html, job, parse, press, records, save, site, status } from "./site.js";

/** @import { TestContext } from "node:test" */

const open = useApp();

/**
 * @param {TestContext} t
 * @param {Record<string, string>} options
 */
async function start(t, options) {
  const page = await open(t, job("browser", { backoff: "20ms", ...options }));
  await press(page, "Start");
  return page;
}

test("a site with CORS is crawled with no credentials and no preflight", async (t) => {
  const { origin, requests } = await site(t, {
    "/robots.txt": "User-agent: dragline\nDisallow: /private",
    "/": (response) => response.setHeader("set-cookie", "a=1").end(html("Home", "/a?", "/private", "/gbk", "/gone")),
    "/a?": html("A", "/"),
    "/gbk": (response) => response.setHeader("content-type", "text/html; charset=gbk").end(Buffer.from("<title>\xb2\xe8</title>", "latin1")),
  });
  const page = await open(t);
  await page.context().addCookies([{ name: "session", value: "secret", url: origin }]);
  await page.getByRole("textbox", { name: "Start URL" }).fill(origin);
  await page.getByRole("radio", { name: "This browser" }).check();
  await press(page, "Start");
  const found = Object.entries(await records(page)).map(([path, record]) => [path, record.title ?? record.reason]);
  assert.deepEqual(Object.fromEntries(found), { "/": "Home", "/a": "A", "/gbk": "茶", "/gone": "http_status", "/private": "robots" });
  assert.deepEqual(requests.map(({ method, url }) => `${method} ${url}`).toSorted(), ["GET /", "GET /a?", "GET /gbk", "GET /gone", "GET /robots.txt"]);
  assert(requests.every(({ headers }) => !headers.cookie && !headers.referer && !headers.authorization));
});

test("a site without CORS reads as CORS or network, with the command to use instead", async (t) => {
  const { origin } = await site(t, { "/": html("Home") }, { cors: false });
  const page = await start(t, { url: origin, depth: "2" });
  await press(page, "Crawl anyway");
  assert.equal((await records(page))["/"].reason, "cors_or_network");
  await page.getByRole("cell", { name: "CORS or network" }).waitFor();
  assert.equal(await page.locator(".note code").innerText(), `dragline crawl ${origin} --depth 2 --backoff 20ms`);
});

for (const [answer, reason, visits] of [["Skip this site", "robots_unreachable", 0], ["Crawl anyway", undefined, 1]]) {
  test(`an unreadable robots.txt holds the site until the answer "${answer}"`, async (t) => {
    const host = await site(t, { "/robots.txt": (response) => response.destroy(), "/": html("Home") });
    const page = await start(t, { url: host.origin });
    await status(page, "Waiting for your answer");
    assert.equal(host.visits("/"), 0);
    await press(page, String(answer));
    assert.equal((await records(page))["/"].reason, reason);
    assert.equal(host.visits("/"), visits);
  });
}

test("a redirect ends at its final URL, which links and robots.txt then go by", async (t) => {
  const { origin } = await site(t, {
    "/robots.txt": "User-agent: *\nDisallow: /private",
    "/": html("Home", "/old", "/sneak"),
    "/old": (response) => response.writeHead(301, { location: "/new/" }).end(),
    "/sneak": (response) => response.writeHead(302, { location: "/private" }).end(),
    "/new/": html("New", "leaf"),
    "/new/leaf": html("Leaf"),
    "/private": html("Private"),
  });
  const found = await records(await start(t, { url: origin }));
  assert.deepEqual([found["/old"].final_url, found["/new/leaf"].title], [`${origin}/new/`, "Leaf"]);
  assert.deepEqual([found["/sneak"].reason, found["/sneak"].title], ["robots", null]);
});

test("a 503, a cut-off body and a stalled one are tried again", async (t) => {
  const { origin } = await site(t, {
    "/": html("Home", "/busy", "/cut", "/stall"),
    "/busy": (response, visit) => response.writeHead(visit < 3 ? 503 : 200).end(html("Busy")),
    "/cut": (response, visit) =>
      visit > 1 ? response.end(html("Cut")) : response.writeHead(200, { "content-length": 999 }).write("<p>", () => response.destroy()),
    "/stall": (response) => response.write("<p>"),
  });
  const page = await start(t, { url: origin, retries: "2", timeout: "2s" });
  const found = await records(page);
  const endings = ["/busy", "/cut", "/stall"].map((path) => [found[path].title ?? found[path].reason, found[path].attempts]);
  assert.deepEqual(endings, [["Busy", 3], ["Cut", 2], ["timeout", 3]]);
  await page.getByRole("cell", { name: "/busy" }).click();
  assert.match(await page.getByRole("complementary").innerText(), /Answered 503[^]*to try again[^]*Answered 200/);
});

test("a download is dropped after its headers, and a body at its cap", async (t) => {
  /** @type {Promise<unknown>[]} */
  const closings = [];
  /** @type {(type: string) => import("./site.js").Route} */
  const unending = (type) => (response) => {
    closings.push(once(response, "close"));
    response.setHeader("content-type", type).write(" ".repeat(200_000));
  };
  const { origin } = await site(t, { "/": html("Home", "/zip", "/big", "/last"), "/zip": unending("application/zip"), "/big": unending("text/html"),
    // The crawl cannot end, and so abort them by ending, before both are closed.
    "/last": (response) => Promise.all(closings).then(() => response.end(html("Last"))),
  });
  const found = await records(await start(t, { url: origin, "max-body": "100kB", "per-host": "1" }));
  assert.deepEqual([found["/zip"].reason, found["/big"].reason, found["/last"].attempts], ["content_type", "too_large", 1]);
});

test("a title made of markup stays text in every view and in the CSV", async (t) => {
  const title = `=1+1<img src="/beacon" onerror="document.title='run'"><script>alert(1)</script>`;
  const host = await site(t, { "/": html(title) });
  const page = await start(t, { url: host.origin, markdown: "true" });
  await status(page);
  await page.getByRole("cell", { name: title }).click();
  assert.equal(await page.getByRole("complementary").getByRole("heading").first().innerText(), title);
  assert.equal(await page.locator("main img, main script").count(), 0);
  const [header, line] = (await save(page, "Export CSV")).split("\r\n");
  assert.equal(header, "\ufeffurl,final_url,outcome,reason,status,title,depth,parent");
  assert(line.includes(`"'=1+1<img src=""/beacon""`), line);
  assert.equal(host.visits("/beacon"), 0);
});

test("pause holds new requests back, resume goes on, and stop keeps what there is", async (t) => {
  const pages = Array.from({ length: 600 }, (_, n) => [`/${n}`, html(`Page ${n}`, `/${n + 1}`)]);
  const { origin, requests } = await site(t, Object.fromEntries(pages));
  const page = await start(t, { url: `${origin}/0`, delay: "50ms" });
  await page.getByRole("cell", { name: "Page 2", exact: true }).waitFor();
  await press(page, "Pause");
  await sleep(1000);
  const atPause = requests.length;
  await sleep(500);
  assert.equal(requests.length, atPause);
  await press(page, "Resume");
  await page.getByRole("searchbox").fill(`Page ${atPause + 2}`);
  await page.getByRole("cell", { name: `Page ${atPause + 2}`, exact: true }).waitFor();
  await press(page, "Stop");
  await status(page, "Stopped early");
  assert(parse(await save(page, "Export JSONL")).length > atPause);
});

test("a new crawl ends the one before it", async (t) => {
  const { origin, requests } = await site(t, {});
  const page = await start(t, { url: `${origin}/{1..5000}`, delay: "50ms" });
  await page.getByRole("cell", { name: "/2", exact: true }).waitFor();
  await press(page, "Page through an API");
  await status(page);
  const sent = requests.length;
  await sleep(500);
  assert.equal(requests.length, sent);
});

test("an option that a browser cannot honour is refused before any request", async (t) => {
  const { origin, requests } = await site(t, {});
  const page = await start(t, { url: origin, "user-agent": "mybot" });
  assert.match(await page.getByRole("alert").innerText(), /^--user-agent: a browser sends its own/);
  await page.getByLabel("user-agent").fill("");
  await page.getByLabel("exclude").fill("(");
  await press(page, "Start");
  await status(page, "--exclude");
  assert.equal(requests.length, 0);
});

test("the practice site is offered, and crawls from a sub-path", async (t) => {
  const page = await open(t);
  await page.getByRole("radio", { name: "This browser" }).check();
  await press(page, "Start");
  assert.match(await status(page), /6 fetched, 1 skipped, 1 failed/);
});

test("the PostgreSQL docs give the same URLs and titles as the command", async (t) => {
  assert(existsSync(POSTGRES_DOCS), "install postgresql-doc-15, or name its html folder in POSTGRES_DOCS");
  const { origin, close } = await listen(files(POSTGRES_DOCS, "/", CORS));
  t.after(close);
  const url = `${origin}/index.html`;
  const command = await promisify(execFile)(DRAGLINE, ["crawl", url], { maxBuffer: 1 << 26, env: { ...process.env, NO_PROXY: "*" } });
  const page = await start(t, { url });
  await status(page);
  /** @param {string} lines */
  const titles = (lines) => parse(lines).map((record) => `${record.url} ${record.outcome} ${record.title}`).toSorted();
  assert(titles(command.stdout).length > 1100);
  assert.deepEqual(titles(await save(page, "Export JSONL")), titles(command.stdout));
});
