// The app as `dragline serve` hosts it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { useApp } from "./harness.js";
import { html, job, press, records, serve, site, status } from "./site.js";

const open = useApp();

/**
 * Sends a job as the app would, with any header changed. `fetch` could not change `Host`.
 * @param {URL} url
 * @param {object} config
 * @param {Record<string, string>} headers
 */
async function post(url, config, headers = {}) {
  const authorization = `Bearer ${url.searchParams.get("token")}`;
  const sent = request(new URL("/native/jobs", url), { method: "POST", headers: { authorization, ...headers } });
  const [response] = await once(sent.end(JSON.stringify({ mode: "crawl", config })), "response");
  return { status: response.statusCode, body: await text(response) };
}

test("a site without CORS is crawled natively, with the user's header and each redirect", async (t) => {
  const host = await site(t, { "/": html("Home", "/old"), "/old": (response) => response.writeHead(301, { location: "/new" }).end(), "/new": html("New") }, { cors: false });
  const url = await serve(t);
  const page = await open(t, url.href);
  await page.getByRole("radio", { name: "Native" }).check();
  await page.getByLabel("Start URL").fill(host.origin);
  await press(page, "Settings");
  await page.getByText("Requests", { exact: true }).click();
  await page.getByLabel("header").fill("X-Key: sesame");
  await press(page, "Start");
  assert.deepEqual((await records(page))["/old"].redirects, [{ status: 301, url: `${host.origin}/new` }]);
  assert.equal(host.requests.at(-1)?.headers["x-key"], "sesame");
  assert(!page.url().includes(String(url.searchParams.get("token"))));

  await page.goto(`${url.origin}/#/tools/fields`);
  await page.getByLabel("The page's URL").fill(`${host.origin}/old`);
  await page.getByLabel("A row for each").fill("css:title");
  await press(page, "Fetch");
  await page.getByRole("listitem").getByText("<title>New</title>").waitFor();
});

test("the live demo site has an origin of its own, and its faults", async (t) => {
  const url = await serve(t);
  const page = await open(t, url.href);
  await page.getByRole("radio", { name: "Native" }).check();
  await page.getByText("Any site at full speed").waitFor();
  await press(page, "Map a site");
  const found = await records(page);
  assert.notEqual(new URL(found["/"].url).origin, url.origin);
  assert.deepEqual([found["/gbk"].encoding, found["/flaky"].attempts], ["GBK", 2]);
});

test("pause and stop reach the native crawl", async (t) => {
  const pages = Array.from({ length: 600 }, (_, n) => [`/${n}`, html(`Page ${n}`, `/${n + 1}`)]);
  const { origin, requests } = await site(t, Object.fromEntries(pages));
  const page = await open(t, (await serve(t)).href + job("native", { url: `${origin}/0`, delay: "50ms" }));
  await press(page, "Start");
  for (const button of ["Pause", "Stop"]) {
    const ahead = `Page ${requests.length + 2}`;
    await page.getByRole("searchbox").fill(ahead);
    await page.getByRole("cell", { name: ahead, exact: true }).waitFor();
    await press(page, button);
    await sleep(1000);
    const sent = requests.length;
    await sleep(500);
    assert.equal(requests.length, sent, button);
    if (button === "Pause") await press(page, "Resume");
  }
  await status(page, "Stopped early");
});

test("a visit that begins at a lesson keeps the token, and its jobs pass the service worker by", async (t) => {
  const { origin } = await site(t, { "/": html("Home") }, { cors: false });
  const url = await serve(t);
  const page = await open(t, `${url.href}#/learn/robots`);
  await page.evaluate(() => navigator.serviceWorker.ready);
  assert.equal(page.url(), `${url.origin}/#/learn/robots`);
  await page.goto(`${url.origin}/${job("native", { url: origin })}`);
  assert((await page.reload())?.fromServiceWorker());
  const [answer] = await Promise.all([page.waitForResponse("**/native/jobs"), press(page, "Start")]);
  assert.equal(answer.fromServiceWorker(), false);
  assert.equal((await records(page))["/"].title, "Home");
});

test("a job needs the token, this host and this origin", async (t) => {
  const { origin, requests } = await site(t, { "/": html("Home") });
  const [url, other] = [await serve(t), await serve(t)];
  /** @type {Record<string, string>[]} */
  const refused = [
    { authorization: "" },
    { authorization: "Bearer " },
    { authorization: `Bearer ${other.searchParams.get("token")}` },
    { host: `rebound.test:${url.port}` },
    { host: "127.0.0.1" },
    { origin },
    { origin: "null" },
  ];
  for (const headers of refused) assert.equal((await post(url, { url: origin }, headers)).status, 403, JSON.stringify(headers));
  assert.equal(requests.length, 0);
  assert.match((await post(url, { url: origin }, { origin: url.origin })).body, /"title":"Home"[^]*\{"end":null\}\n$/);

  const page = await open(t, url.origin + "/" + job("native", { url: origin }));
  await page.getByText("open the address that it prints").waitFor();
  assert(await page.getByRole("button", { name: "Start" }).isDisabled());
});

test("a job cannot name a file or read the environment", async (t) => {
  const { origin, requests } = await site(t, {});
  const url = await serve(t);
  const folder = await mkdtemp(join(tmpdir(), "dragline-"));
  t.after(() => rm(folder, { recursive: true }));
  const file = join(folder, "out.jsonl");
  const local = ["output", "O", "urls", "requests", "save", "state", "cache", "cookies", "ca-cert", "markdownDir"].map((key) => ({ [key]: file }));
  for (const options of [...local, { auth: "env:PRIVATE_WORD" }, { login: origin, login_field: { password: "env:PRIVATE_WORD" } }]) {
    const { status: code, body } = await post(url, { url: origin, ...options });
    assert.deepEqual([code, /only the command line/.test(body)], [400, true], body);
  }
  assert.deepEqual([requests.length, existsSync(file)], [0, false]);
  assert.equal((await fetch(`${url.origin}/%2e%2e/Cargo.toml`)).status, 404);
});
