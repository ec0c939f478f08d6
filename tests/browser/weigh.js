import { gzipSync } from "node:zlib";

/** @import { Browser } from "playwright-core" */

/**
 * The gzipped bytes of everything that a fresh visit loads, by the time an element shows and the network is idle.
 * @param {Browser} browser
 * @param {string} url
 * @param {string} selector
 */
export async function weigh(browser, url, selector) {
  const page = await browser.newPage();
  /** @type {Set<string>} */
  const loaded = new Set();
  page.on("request", (request) => loaded.add(request.url()));
  await page.goto(url);
  await page.waitForSelector(selector);
  await page.waitForLoadState("networkidle");
  await page.close();
  const sizes = [...loaded].map(async (file) => gzipSync(await (await fetch(file)).arrayBuffer()).length);
  return (await Promise.all(sizes)).reduce((sum, size) => sum + size);
}
