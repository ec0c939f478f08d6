import { Run } from "./toolkit.js";

/** @import { Config, CrawlEvent, CrawlOptions, CrawlRecord, Row, Stats } from "./dragline.d.ts" */
/** @typedef {{ events: CrawlEvent[], records: CrawlRecord[], rows: Row[], stats: Stats | null }} Step */

/**
 * @param {Config} config
 * @param {CrawlOptions} options
 * @returns {AsyncGenerator<CrawlRecord, Stats, void>}
 */
export async function* crawl(config, { signal, followLinks = true, onEvent, onRow, onRobotsUnreadable } = {}) {
  signal?.throwIfAborted();
  if (config?.detail && !onRow) throw new Error("rows with detail pages arrive only through onRow");
  const run = new Run(config, followLinks, Boolean(onEvent));
  const stop = () => run.stop();
  signal?.addEventListener("abort", stop);
  try {
    for (;;) {
      /** @type {Step} */
      const { events, records, rows, stats } = await run.step();
      signal?.throwIfAborted();
      for (const event of events) {
        onEvent?.(event);
        if (event.event !== "robots_unreadable") continue;
        const origin = String(event.origin);
        run.decideRobots(origin, (await onRobotsUnreadable?.(origin)) === true);
        signal?.throwIfAborted();
      }
      for (const row of rows) onRow?.(row);
      for (const record of records) {
        yield record;
        signal?.throwIfAborted();
      }
      if (stats) return stats;
    }
  } finally {
    signal?.removeEventListener("abort", stop);
    run.stop();
    run.free();
  }
}
