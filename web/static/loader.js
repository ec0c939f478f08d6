// Loads each wasm module on first use.

/**
 * @param {string} name
 * @returns {Promise<WebAssembly.Module>}
 */
async function compile(name) {
  const response = await fetch(new URL(`${name}_bg.wasm`, import.meta.url));
  // Streaming would need the right Content-Type, which not every static host sends.
  return WebAssembly.compile(await response.arrayBuffer());
}

/**
 * Keeps each name's result, and forgets a failure so that the next use tries again.
 * @template T
 * @param {(name: string) => Promise<T>} load
 * @returns {(name: string) => Promise<T>}
 */
function once(load) {
  /** @type {Map<string, Promise<T>>} */
  const results = new Map();
  return (name) => {
    const result = results.get(name) ?? load(name);
    results.set(name, result);
    result.catch(() => results.delete(name));
    return result;
  };
}

/** Loads `crawl`, `tools` or `learn`, which then shows itself. */
export const loadSection = once(async (name) => {
  /** @type {[typeof import("./learn.js"), WebAssembly.Module]} */
  const [glue, module] = await Promise.all([import(`./${name}.js`), compile(name)]);
  await glue.default({ module_or_path: module });
  // Where the browser allows no storage, the lessons still work offline for as long as the tab is open.
  if (name === "learn") keepLessons().catch(() => {});
});

/** Stores the files that the lessons have just loaded, all or none, for offline.js to answer with. */
async function keepLessons() {
  const linked = [...document.querySelectorAll("link, script")].map((tag) => tag.getAttribute("href") ?? tag.getAttribute("src"));
  const files = [location.pathname, "learn.js", "learn_bg.wasm", ...linked].filter((file) => file !== null);
  const cache = await caches.open("dragline");
  // The browser's own cache has them, so nothing is downloaded twice.
  await cache.addAll(files.map((file) => new Request(file, { cache: "force-cache" })));
  await navigator.serviceWorker.register("offline.js");
}

const compileOnce = once(compile);

/** Compiles the engine once, for all workers. */
export const compileEngine = () => compileOnce("engine");

export async function startWorker() {
  const module = await compileEngine();
  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  worker.postMessage(module);
  return worker;
}
