import { compileEngine, loadSection } from "./loader.js";

const first = location.hash.match(/^#\/(learn|tools)/)?.[1] ?? "crawl";
const frame = document.getElementById("frame");
if (first !== "crawl") frame?.querySelectorAll(".hero, .card").forEach((ofCrawlPage) => ofCrawlPage.remove());
loadSection(first).catch(() => frame?.classList.add("has-failed"));

// A visitor who has begun to use the crawl page will want the engine soon. If this fails, its first use says so.
for (const sign of ["pointerdown", "pointermove", "keydown", "input"]) {
  document.getElementById("crawl")?.addEventListener(sign, () => compileEngine().catch(() => {}), { once: true, passive: true });
}
