/** Such as `"250ms"`, `"1.5s"` or `"2m"`. A number is seconds. */
export type Duration = string | number;
/** One value or several. */
export type Many<T = string> = T | readonly T[];
/** Selectors by name, such as `{ price: "css:.price |number" }`, or as `"NAME=SELECTOR"`. */
export type Fields = Many | Readonly<Record<string, string>>;

/** The options of the `dragline` command that a browser can honour. Any other is refused. */
export interface Config {
  /** Where to start. `{1..500}` in a seed is a range of IDs. */
  url?: Many<string | URL>;
  sitemap?: Many<string | URL>;
  maxMisses?: number;
  scope?: "path" | "host" | "domain" | "any";
  /** Regular expressions in Rust's syntax, searched in a link's whole URL. */
  include?: Many;
  exclude?: Many;
  depth?: number;
  maxPages?: number;
  maxPagesPerHost?: number;
  order?: "breadth" | "depth";
  ignoreRobots?: boolean;
  allowPrivate?: boolean;
  concurrency?: number;
  perHost?: number;
  /** The least time between request starts on one host: 100 ms, or 0 for loopback. */
  delay?: Duration;
  maxWait?: Duration;
  retries?: number;
  backoff?: Duration;
  jitter?: "none" | "equal" | "full";
  timeout?: Duration;
  accept?: Many;
  /** Such as `"10MB"`. A number is bytes. */
  maxBody?: string | number;
  encoding?: string;
  dedup?: "exact" | "bloom" | "bitmap";
  capacity?: number;
  errorRate?: number;
  merge?: Many<"tracking" | "order" | "canonical" | "content">;
  field?: Fields;
  each?: string;
  follow?: Many;
  alsoFollow?: Many;
  next?: string;
  nextParam?: string;
  detail?: string;
  detailField?: Fields;
  links?: boolean;
  check?: Many<"external" | "assets" | "fragments">;
  markdown?: boolean;
  content?: string;
  strip?: Many;
}

export interface CrawlOptions {
  /** Aborts the requests under way. The iterator then throws the signal's reason. */
  signal?: AbortSignal;
  /** With `false`, only the seeds are fetched. */
  followLinks?: boolean;
  /** Hears each decision of the engine. */
  onEvent?: (event: CrawlEvent) => void;
  /** Gets each row of `each`, joined with its detail page. */
  onRow?: (row: Row) => void;
  /** Decides on an origin whose robots.txt cannot be read. Unless this gives `true`, its URLs are skipped. */
  onRobotsUnreadable?: (origin: string) => boolean | Promise<boolean>;
}

/** Scraped values by name. */
export type Row = Record<string, unknown>;

/** What became of one URL: a line of the command's JSON Lines output. */
export interface CrawlRecord {
  url: string;
  final_url: string;
  outcome: "ok" | "skipped" | "failed";
  /** Such as `robots`, `http_status` or `cors_or_network`. Absent when `ok`. */
  reason?: string;
  message?: string;
  status: number | null;
  content_type: string | null;
  encoding: string | null;
  bytes: number | null;
  title: string | null;
  depth: number;
  parent: string | null;
  redirects: { status: number | null; url: string }[];
  attempts: number;
  elapsed_ms: number;
  fields?: Row;
  rows?: Row[];
  markdown?: string;
  links?: { url: string; text: string }[];
  assets?: string[];
  ids?: string[];
  checked?: boolean;
}

/** A decision, such as `started`, `retry_planned` or `link_passed_over`, with its details. */
export interface CrawlEvent {
  event: string;
  /** Microseconds since the crawl began. */
  at: number;
  [detail: string]: unknown;
}

/** A crawl's counters at its end. */
export interface Stats {
  ok: number;
  /** The other records, by reason. */
  reasons: Record<string, number>;
  /** Links that got no record, by reason. */
  passed_over: Record<string, number>;
  requests: number;
  retries: number;
  bytes: number;
  rows: number;
}

/** Crawls, and yields one record for each URL. Leaving the loop ends the crawl. */
export function crawl(config: Config, options?: CrawlOptions): AsyncGenerator<CrawlRecord, Stats, void>;

/** What one robots.txt asks of one agent, by RFC 9309. */
export class Robots {
  /** `agent` is a product token or a whole User-Agent; by default `dragline`. */
  constructor(file: string | Uint8Array, agent?: string);
  /** Judges a URL or a path. `rule` is the deciding one. */
  check(url: string): { allowed: boolean; rule: { allow: boolean; pattern: string; line: number } | null };
  readonly crawlDelayMs: number | undefined;
  readonly sitemaps: string[];
  /** Releases its memory now, rather than when it is collected. */
  free(): void;
}

/** The links that a crawl would take from a page: absolute, without fragments, each once. Bytes are decoded as a browser would. */
export function extractLinks(
  html: string | Uint8Array,
  url: string,
  contentType?: string,
): { title: string | null; links: string[]; nofollow: boolean; encoding: string };

/** Exponential backoff with jitter. */
export class RetryPolicy {
  constructor(options?: Pick<Config, "retries" | "backoff" | "jitter">);
  /** The wait before a retry, counted from 0, or `undefined` if the tries are used up. `chance` is from 0 to 1. */
  waitMs(retry: number, chance?: number): number | undefined;
  /** Whether a status tells of trouble that may pass. */
  retriesStatus(status: number): boolean;
  free(): void;
}

/** A set of URLs that knows two spellings of one URL for the same. */
export class SeenUrls {
  constructor(options?: Pick<Config, "dedup" | "capacity" | "errorRate" | "merge">);
  /** Adds a URL, and tells whether it was new. */
  add(url: string): boolean;
  has(url: string): boolean;
  /** The form in which the URL is compared. */
  key(url: string): string;
  readonly size: number;
  /** How many new URLs a Bloom filter or bitmap is expected to have taken for known ones. */
  readonly expectedLoss: number;
  free(): void;
}
