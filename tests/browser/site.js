// A site for the app to crawl, and the steps of crawling it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { ROOT, listen } from "./harness.js";

/** @import { IncomingMessage, ServerResponse } from "node:http" */
/** @import { TestContext } from "node:test" */
/** @import { Page } from "playwright-core" */
/** @import { CrawlRecord } from "../../web/api/dragline.d.ts" */
/** @typedef {string | ((response: ServerResponse, visit: number) => unknown)} Route HTML, or how to answer the nth visit */

export const DRAGLINE = join(process.env.CARGO_TARGET_DIR ?? join(ROOT, "target"), "debug", "dragline");
export const POSTGRES_DOCS = process.env.POSTGRES_DOCS ?? "/usr/share/doc/postgresql-doc-15/html";
export const CORS = { "access-control-allow-origin": "*" };

/**
 * @param {string} title
 * @param {string[]} links
 */
export function html(title, ...links) {
  return `<!DOCTYPE html><title>${title}</title>${links.map((link) => `<a href="${link}">link</a>`).join("")}`;
}

/**
 * Serves routes on an origin of their own, and keeps each request.
 * @param {TestContext} t
 * @param {Record<string, Route>} routes
 */
export async function site(t, routes, { cors = true } = {}) {
  /** @type {IncomingMessage[]} */
  const requests = [];
  /** @param {string | undefined} path */
  const visits = (path) => requests.filter((request) => request.url === path).length;
  const server = await listen((request, response) => {
    requests.push(request);
    if (cors) response.setHeader("access-control-allow-origin", "*");
    response.setHeader("content-type", "text/html; charset=utf-8");
    const route = routes[request.url ?? ""];
    if (typeof route === "function") route(response, visits(request.url));
    else response.writeHead(route === undefined ? 404 : 200).end(route);
  });
  t.after(server.close);
  return { origin: server.origin, requests, visits };
}

/**
 * Runs `dragline serve`, and gives the URL that it prints.
 * @param {TestContext} t
 */
export async function serve(t) {
  const child = spawn(DRAGLINE, ["serve", "--port", "0"], {
    stdio: ["ignore", "pipe", "ignore"],
    env: { ...process.env, NO_PROXY: "*", PRIVATE_WORD: "hunter2" },
  });
  t.after(() => child.kill());
  const [line] = await once(createInterface(child.stdout), "line");
  return new URL(line);
}

/**
 * The fragment of a job.
 * @param {string} place
 * @param {Record<string, string>} options
 */
export function job(place, options) {
  return `#/?${new URLSearchParams({ in: place, ...options })}`;
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function press(page, name) {
  return page.getByRole("button", { name }).click();
}

/**
 * Waits until the status holds a text, and gives all of it.
 * @param {Page} page
 */
export function status(page, text = "Finished") {
  return page.getByRole("status").filter({ hasText: text }).innerText({ timeout: 120_000 });
}

/**
 * The text of the file that a button saves.
 * @param {Page} page
 * @param {string} button
 */
export async function save(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  return readFile(await download.path(), "utf8");
}

/**
 * @param {string} lines
 * @returns {CrawlRecord[]}
 */
export function parse(lines) {
  return lines.trimEnd().split("\n").map((line) => JSON.parse(line));
}

/**
 * The records of a finished crawl, by path.
 * @param {Page} page
 */
export async function records(page) {
  await status(page);
  const all = parse(await save(page, "Export JSONL"));
  return Object.fromEntries(all.map((record) => [new URL(record.url).pathname, record]));
}

/**
 * JSON Lines as the command writes them, of a site in which each page links to ten more.
 * @param {number} count
 */
export function manyRecords(count) {
  /** @param {number} n */
  const url = (n) => `https://example.test/section/${n % 97}/page-${n}.html`;
  const line = (/** @type {unknown} */ _, /** @type {number} */ n) => {
    const ending = n % 1000 === 999 ? { outcome: "failed", reason: "http_status", status: 404 } : { outcome: "ok", status: 200 };
    const place = { url: url(n), final_url: url(n), parent: n ? url(Math.floor((n - 1) / 10)) : null };
    const page = { title: `Page ${n} 第${n}页`, content_type: "text/html", encoding: "UTF-8", bytes: (n * 7919) % 100_003 };
    return JSON.stringify({ ...place, ...ending, ...page, attempts: 1 });
  };
  return Array.from({ length: count }, line).join("\n");
}

/**
 * @param {Page} page
 * @param {string} text
 */
export function openFile(page, text) {
  return page.getByLabel("Open .jsonl").setInputFiles({ name: "pages.jsonl", mimeType: "text/plain", buffer: Buffer.from(text) });
}
