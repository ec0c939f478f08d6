// Loads the engine on first use, and compiles it once for the page and all its workers.

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;
/** @type {typeof import("./engine.js") | undefined} */
let pages;

export function compileEngine() {
  // Streaming would need the right Content-Type, which not every static host sends.
  compiled ??= fetch(new URL("engine_bg.wasm", import.meta.url))
    .then((response) => response.arrayBuffer())
    .then((bytes) => WebAssembly.compile(bytes))
    .catch((error) => {
      compiled = undefined;
      throw error;
    });
  return compiled;
}

export async function startWorker() {
  const module = await compileEngine();
  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  worker.postMessage(module);
  return worker;
}

/** @type {Promise<unknown> | undefined} */
let started;

/** @param {boolean} isNeeded whether the address names one of the engine's pages */
export async function showEnginePage(isNeeded) {
  if (isNeeded && !pages) {
    const [glue, module] = await Promise.all([import("./engine.js"), compileEngine()]);
    await (started ??= glue.default({ module_or_path: module }));
    pages = glue;
  }
  pages?.showPage();
}
