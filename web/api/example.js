import { crawl } from "./dragline.js";

const config = { url: new URL("../practice/index.html", import.meta.url), field: { heading: "css:h1" } };

for await (const record of crawl(config, { signal: AbortSignal.timeout(30_000) })) {
  const item = document.createElement("li");
  item.textContent = `${record.url}: ${record.fields?.heading ?? record.message}`;
  document.querySelector("ol")?.append(item);
}
document.querySelector("[role=status]")?.replaceChildren("Finished");
