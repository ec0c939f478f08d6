// Headless Chromium, and loopback servers for it to visit.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, extname, join, normalize } from "node:path";
import { after, before } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** @import { RequestListener } from "node:http" */
/** @import { AddressInfo } from "node:net" */
/** @import { TestContext } from "node:test" */
/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const PHONE = { viewport: { width: 375, height: 740 } };

/** @type {Record<string, string>} */
const TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".txt": "text/plain",
  ".wasm": "application/wasm",
};

/** Starts the browser that `CHROMIUM` names, else the one on PATH. */
export function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const places = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) => folders.map((at) => join(at, name)));
  const executablePath = process.env.CHROMIUM ?? places.find(existsSync);
  assert(executablePath, "the browser tests need chromium on PATH, or its path in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Serves on a free loopback port.
 * @param {RequestListener} listener
 */
export async function listen(listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {AddressInfo} */ (server.address());
  return { origin: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}

/**
 * Answers with the files of a folder, as any static host would.
 * @param {string} folder
 * @param {string} prefix the path that the folder appears at
 * @param {Record<string, string>} headers sent with every answer
 * @returns {RequestListener}
 */
export function files(folder, prefix = "/", headers = {}) {
  return async (request, response) => {
    const path = decodeURIComponent(new URL(request.url ?? "/", "http://host").pathname).replace(/\/$/, "/index.html");
    const file = join(folder, normalize(path.slice(prefix.length - 1)));
    const body = path.startsWith(prefix) && (await readFile(file).catch(() => null));
    if (!body) return void response.writeHead(404, headers).end();
    const type = TYPES[extname(file)] ?? "application/octet-stream";
    response.writeHead(200, { ...headers, "content-type": type, "content-length": body.length }).end(body);
  };
}

/** Serves the built site below a sub-path, and gives its address. */
export async function hostApp() {
  const server = await listen(files(join(ROOT, "dist"), "/some/folder/"));
  return { ...server, url: `${server.origin}/some/folder/` };
}

/**
 * Gives a test file a browser and the built site. Call it once, at the top.
 *
 * The function that it returns opens a fragment such as `#/learn`, or a whole URL, in a fresh profile. The test fails
 * if the page throws or panics.
 * @returns {(t: TestContext, address?: string, options?: BrowserContextOptions) => Promise<Page>}
 */
export function useApp() {
  /** @type {Browser} */
  let browser;
  /** @type {Awaited<ReturnType<typeof hostApp>>} */
  let app;
  before(async () => {
    [browser, app] = await Promise.all([launch(), hostApp()]);
  });
  after(async () => {
    app.close();
    await browser.close();
  });
  return async (t, address = "", options = {}) => {
    const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, locale: "en-US", ...options });
    const page = await context.newPage();
    /** @type {string[]} */
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
    t.after(async () => {
      await context.close();
      assert.deepEqual(errors, []);
    });
    await page.goto(new URL(address, app.url).href);
    return page;
  };
}
