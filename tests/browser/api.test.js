// The JS API: in the browser, and as a package in Node.js.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { ROOT, useApp } from "./harness.js";
import { html, site, status } from "./site.js";

const open = useApp();
const run = promisify(execFile);
/** @type {typeof import("../../web/api/dragline.d.ts")} */
const { crawl, extractLinks, RetryPolicy, Robots, SeenUrls } = await import(pathToFileURL(join(ROOT, "dist/api/node.js")).href);

/**
 * @template T
 * @param {AsyncIterable<T>} items
 */
async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

test("the example runs in the browser", async (t) => {
  const page = await open(t, "api/example.html");
  await status(page);
  const lines = await page.getByRole("listitem").allInnerTexts();
  assert.equal(lines.length, 8);
  assert(lines.some((line) => line.endsWith("zh.html: 蜘蛛与丝")));
});

test("the packed package installs, type-checks and crawls in a fresh project", async (t) => {
  const { origin } = await site(t, { "/": html("Home", "/a"), "/a": html("A") });
  const cwd = await mkdtemp(join(tmpdir(), "dragline-"));
  t.after(() => rm(cwd, { recursive: true }));
  const packed = await run("npm", ["pack", "--silent", join(ROOT, "dist/api")], { cwd });
  const [, version] = (await readFile(join(ROOT, "Cargo.toml"), "utf8")).match(/^version = "(.*)"/m) ?? [];
  assert.equal(packed.stdout.trim(), `dragline-${version}.tgz`);
  await writeFile(join(cwd, "package.json"), `{"type": "module"}`);
  await run("npm", ["install", "--offline", "--no-audit", packed.stdout.trim()], { cwd });
  const program = `import { crawl } from "dragline";
    for await (const record of crawl({ url: "${origin}", maxPages: 5 })) console.log(record.title);`;
  await writeFile(join(cwd, "main.js"), program);
  const tsc = join(ROOT, "tests/browser/node_modules/.bin/tsc");
  await run(tsc, ["--noEmit", "--strict", "--allowJs", "--checkJs", "--module", "nodenext", "main.js"], { cwd });
  assert.equal((await run(process.execPath, ["main.js"], { cwd, timeout: 20_000 })).stdout, "Home\nA\n");
});

test("a signal aborts the crawl and its requests", async (t) => {
  const controller = new AbortController();
  /** @type {Promise<unknown> | undefined} */
  let closed;
  const { origin } = await site(t, {
    "/": (response) => {
      closed = once(response, "close");
      controller.abort("enough");
    },
  });
  await assert.rejects(all(crawl({ url: origin, timeout: "1h" }, { signal: controller.signal })), (reason) => reason === "enough");
  await closed;
});

test("a crawl goes on only while its records are taken", async (t) => {
  const { origin, requests } = await site(t, {});
  for await (const record of crawl({ url: `${origin}/{1..5000}`, perHost: 1 })) if (record.url.endsWith("/3")) break;
  assert(requests.length < 10, `${requests.length} requests`);
});

test("rows, events and an unreadable robots.txt reach their callbacks", async (t) => {
  const { origin } = await site(t, { "/robots.txt": (response) => response.destroy(), "/": "<li>1</li><li>2</li>" });
  const config = { url: origin, each: "css:li", field: { n: "xpath:. |number" } };
  assert.equal((await all(crawl(config)))[0].reason, "robots_unreachable");
  /** @type {unknown[]} */
  const heard = [];
  await all(crawl(config, {
    onRobotsUnreadable: async () => true,
    onRow: (row) => heard.push(row.n),
    onEvent: ({ event }) => event === "queued" && heard.push(event),
  }));
  assert.deepEqual(heard, ["queued", 1, 2]);
});

test("a bad config is refused by name", async () => {
  const cases = [[{ header: "A: b" }, /--header: a browser/], [{ maxPage: 1 }, /did you mean `max-pages`/], [{ depth: -1 }, /--depth/], [{ url: [] }, /give a url/]];
  for (const [config, message] of cases) await assert.rejects(all(crawl({ url: "http://127.0.0.1:1", ...config })), message);
});

test("robots.txt, links, retries and dedup work alone", () => {
  const robots = new Robots("User-agent: teabot\nDisallow: /a\nAllow: /a/b\nCrawl-delay: 0.5\nSitemap: /map.xml", "TeaBot/1.0");
  assert.deepEqual(robots.check("https://example.test/a/b"), { allowed: true, rule: { allow: true, pattern: "/a/b", line: 3 } });
  assert.deepEqual([robots.check("/a").allowed, robots.check("/c").rule, robots.crawlDelayMs, robots.sitemaps], [false, null, 500, ["/map.xml"]]);

  const gbk = Buffer.from("<meta charset=gbk><title>\xb2\xe8</title><a href='?q=\xb2\xe8#x'>", "latin1");
  assert.deepEqual(extractLinks(gbk, "https://example.test/"), { title: "茶", links: ["https://example.test/?q=%B2%E8"], nofollow: false, encoding: "GBK" });
  assert.equal(extractLinks("<meta charset=gbk><title>茶</title>", "https://example.test/").title, "茶");

  const policy = new RetryPolicy({ retries: 2, backoff: "100ms" });
  assert.deepEqual([policy.waitMs(0, 0), policy.waitMs(1, 1), policy.waitMs(2)], [50, 200, undefined]);
  assert.deepEqual([503, 404].map((code) => policy.retriesStatus(code)), [true, false]);

  const seen = new SeenUrls({ merge: "tracking" });
  assert.deepEqual(["https://a.test/~x", "https://A.test/%7Ex?utm_source=y#z"].map((url) => seen.add(url)), [true, false]);
  assert.throws(() => seen.add("mailto:a@a.test"), /mailto/);
});
