import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { files, listen, ROOT } from "./harness.js";

/** @import { Browser } from "playwright-core" */

/** What shows that each section of the app is ready. */
export const FIRST_PAGES = { "#/": "#start-url", "#/tools": ".tools table", "#/learn": ".learn-index svg", "#/learn/discovery": ".lesson-picture svg" };

/**
 * The gzipped bytes that a server sends for a fresh visit, by the time an element shows and the network is idle.
 * @param {Browser} browser
 * @param {string} address
 * @param {string} selector
 */
export async function weigh(browser, address, selector) {
  const dist = join(ROOT, "dist");
  const serve = files(dist);
  let bytes = 0;
  const server = await listen((request, response) => {
    bytes += gzipSync(readFileSync(join(dist, request.url === "/" ? "index.html" : (request.url ?? "")))).length;
    serve(request, response);
  });
  const page = await browser.newPage();
  try {
    await page.goto(`${server.origin}/${address}`);
    await page.waitForSelector(selector);
    if (address.startsWith("#/learn")) await page.evaluate(() => navigator.serviceWorker.ready);
    await page.waitForLoadState("networkidle");
    return bytes;
  } finally {
    await page.close();
    server.close();
  }
}
