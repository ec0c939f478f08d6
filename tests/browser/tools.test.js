import assert from "node:assert/strict";
import { test } from "node:test";
import { useApp } from "./harness.js";
import { press, save, site, status } from "./site.js";

const open = useApp();

test("the robots.txt tester marks the deciding line", async (t) => {
  const page = await open(t, "#/tools/robots");
  await page.getByRole("textbox", { name: "robots.txt" }).fill("User-agent: *\nDisallow: /\n\nUser-agent: teabot\nAllow: /茶\nDisallow: /茶/*.pdf$");
  await page.getByLabel("URL or path").fill("/茶/list.pdf");
  assert.match(await status(page, "Line 2"), /^Disallowed/);
  await page.getByLabel("Agent").first().fill("TeaBot/2.0");
  await status(page, "Line 6");
  assert.equal(await page.locator("mark").innerText(), "Disallow: /茶/*.pdf$");
  await page.getByLabel("URL or path").fill("example.org/茶/list.html");
  assert.match(await status(page, "Line 5"), /^Allowed/);
});

test("the link extractor gives what a crawl would take", async (t) => {
  const page = await open(t, "#/tools/links");
  await page.getByRole("textbox", { name: "HTML" }).fill(`<base href="/b/"><a href="x?a=1&amp;b#top"><!-- <a href=no> --><a href="x?a=1&b"><area href=../y>`);
  await status(page, "Links: 2");
  assert.deepEqual(await page.getByRole("listitem").allInnerTexts(), ["https://example.org/b/x?a=1&b", "https://example.org/y"]);
});

test("the field builder previews a fetched page without running or loading it, and hands the job on", async (t) => {
  const { origin, requests } = await site(t, {
    "/1": `<img src="/beacon"><script>fetch("/beacon")</script><li><b>Tea</b> ¥1,200</li><li><b>&lt;i&gt;Cup</b></li><a rel=next href=2>more</a>`,
    "/2": "<li><b>Pot</b> ¥30</li>",
  });
  const page = await open(t, "#/tools/fields");
  await page.getByLabel("The page's URL").fill(`${origin}/1`);
  await page.getByLabel("A row for each").fill("css:li[");
  await page.getByRole("alert").waitFor();
  await page.getByLabel("A row for each").fill("css:li");
  await page.getByLabel("Fields").fill("name=css:b\nprice=xpath:text() |number");
  await page.getByLabel("The link to the next page").fill("css:[rel=next]");
  await press(page, "Fetch");
  await status(page, "Rows: 2");
  assert.deepEqual(await page.getByRole("cell").allInnerTexts(), ["Tea", "1200", "<i>Cup", ""]);
  await page.getByRole("columnheader", { name: "price 1/2" }).waitFor();
  assert.match(await page.locator(".command code").innerText(), /^each = "css:li"$/m);
  assert.deepEqual(requests.map((request) => request.url), ["/robots.txt", "/1"]);

  await page.getByRole("link", { name: "Open in the crawler" }).click();
  await press(page, "Start");
  await status(page);
  assert.match(await save(page, "Rows as CSV"), /Tea,1200,.*\r\n<i>Cup,,.*\r\nPot,30,/);
});

test("the field builder says why it has no page", async (t) => {
  const { origin } = await site(t, {}, { cors: false });
  const page = await open(t, "#/tools/fields");
  await page.getByLabel("The page's URL").fill(origin);
  await press(page, "Fetch");
  assert.match(await page.getByRole("alert").innerText(), /CORS or network/);
});
