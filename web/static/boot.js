import init from "./app.js";
import { compileEngine } from "./loader.js";

// A visitor who has begun to use the page will want the engine soon. If this fails, its first use says so.
for (const sign of ["pointerdown", "pointermove", "keydown", "input"]) {
  addEventListener(sign, () => compileEngine().catch(() => {}), { once: true, passive: true });
}

init().catch(() => document.getElementById("app")?.classList.add("has-failed"));
