// Runs one crawl off the main thread, where a background tab does not slow its timers either.
import { initSync, work } from "./engine.js";

addEventListener(
  "message",
  ({ data }) => {
    initSync({ module: data });
    work();
  },
  { once: true },
);
