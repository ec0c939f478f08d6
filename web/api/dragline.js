// The entry point for browsers and bundlers.
import init from "./toolkit.js";

await init();

export { crawl } from "./crawl.js";
export { extractLinks, RetryPolicy, Robots, SeenUrls } from "./toolkit.js";
