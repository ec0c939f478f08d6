// A service worker. Where the network fails, it answers with the copy of the lessons that loader.js has kept.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("fetch", (event) => {
  const { request } = event;
  // A crawl asks with no-store, and must never get a copy. A native job is a POST, and must end with its connection.
  if (request.method !== "GET" || request.cache === "no-store" || !request.url.startsWith(worker.registration.scope)) return;
  const kept = async () => (await caches.match(request, { cacheName: "dragline", ignoreSearch: true })) ?? Response.error();
  event.respondWith(fetch(request).catch(kept));
});
