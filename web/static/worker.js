// Runs one crawl off the main thread, where a background tab does not slow its timers either.
import { initSync } from "./engine.js";

// The first message is the compiled engine, which then waits for its job.
addEventListener("message", ({ data }) => initSync({ module: data }), { once: true });
