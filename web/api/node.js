// The entry point for Node.js, whose fetch cannot read files.
import { readFile } from "node:fs/promises";
import init from "./toolkit.js";

await init({ module_or_path: await readFile(new URL("toolkit_bg.wasm", import.meta.url)) });

export { crawl } from "./crawl.js";
export { extractLinks, RetryPolicy, Robots, SeenUrls } from "./toolkit.js";
