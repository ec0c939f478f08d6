// What each feature costs in a browser, through the JS API and the app: `scripts/web && node tests/browser/bench-features.js`.
import { hostApp, launch, listen } from "./harness.js";
import { CORS, job, press, status } from "./site.js";

const SIZES = [100, 1000];

/** @type {Record<string, Record<string, string>>} */
const JOBS = {
  plain: {},
  "CSS field": { field: "price[]=css:.price" },
  "XPath field": { field: "price[]=xpath://li/b" },
  rows: { each: "css:li", field: "price=css:.price |number" },
  Markdown: { markdown: "true" },
  links: { links: "true" },
  sitemap: { sitemap: "/sitemap.xml" },
  "500 KiB robots.txt": {},
};

/**
 * A tree of listings of 40 rows.
 * @param {number} pages
 * @param {number} rules in robots.txt
 */
function listings(pages, rules) {
  /** @type {(count: number, part: (n: number) => string) => string} */
  const repeat = (count, part) => Array.from({ length: count }, (_, n) => part(n)).join("");
  return listen(({ url = "", headers }, response) => {
    const page = Number(url.slice(1));
    /** @param {number} n */
    const row = (n) => `<li><a href="/${(page * 10 + 1 + (n % 10)) % pages}">Item ${n}</a> <b class=price>$${n}.50</b><p>${"A fine thing. ".repeat(12)}`;
    /** @type {(type: string, body: string) => unknown} */
    const send = (type, body) => response.writeHead(200, { ...CORS, "content-type": type }).end(body);
    if (url === "/robots.txt") send("text/plain", `User-agent: *\n${repeat(rules, (n) => `Disallow: /catalogue/private-section-${n}/\n`)}`);
    else if (url === "/sitemap.xml") send("text/plain", repeat(pages, (n) => `http://${headers.host}/${n}\n`));
    else send("text/html", `<!DOCTYPE html><title>${page}</title><main><ul>${repeat(40, row)}</ul></main>`);
  });
}

const [browser, app] = await Promise.all([launch(), hostApp()]);
const page = await browser.newPage();

/** @param {Record<string, string>} options */
async function throughApi(options) {
  await page.goto(`${app.url}practice/`);
  return page.evaluate(async ({ module, config }) => {
    const { crawl } = await import(module);
    const began = performance.now();
    for await (const record of crawl(config)) if (record.outcome !== "ok") throw new Error(record.message);
    return performance.now() - began;
  }, { module: `${app.url}api/dragline.js`, config: options });
}

/** @param {Record<string, string>} options */
async function throughApp(options) {
  await page.goto(`${app.url}practice/`);
  await page.goto(app.url + job("browser", options));
  await page.waitForSelector("#start-url");
  const began = performance.now();
  await press(page, "Start");
  await status(page);
  return performance.now() - began;
}

console.log("| ms a page | JS API, 100 pages | JS API, 1,000 | web app, 100 | web app, 1,000 |\n| --- | --- | --- | --- | --- |");
for (const [name, options] of Object.entries(JOBS)) {
  const cells = [];
  for (const run of [throughApi, throughApp]) {
    for (const pages of SIZES) {
      const site = await listings(pages, name.includes("robots") ? 11_000 : 0);
      const sitemap = options.sitemap && { sitemap: site.origin + options.sitemap };
      cells.push(((await run({ url: `${site.origin}/0`, ...options, ...sitemap })) / pages).toFixed(1));
      site.close();
    }
  }
  console.log(`| ${name} | ${cells.join(" | ")} |`);
}

await browser.close();
app.close();
