//! Three ways to remember URLs, and the pages that the cheap ones lose.

use super::script::{Script, crawl, number_in, say};
use super::{Control, Counter, Experiment, Input, Lesson, Phrase, Playthrough, Quiz, Settings, Track, Unit};
use crate::config::{Config, ConfigError, Mode};
use crate::dedup::{DedupKind, KeyRules, Seen, Sizing};
use crate::sim::{Answer, Visit};
use crate::{EventKind, WebUrl};

/// Page `n` links to the pages from `n * BRANCHES + 1` on.
pub const BRANCHES: usize = 4;
const PAGES: usize = 85;

pub(super) static LESSON: Lesson = Lesson {
    name: "dedup",
    topic: Phrase("Duplicates", "去重"),
    title: Phrase("Hash set, bitmap or Bloom filter?", "哈希集合、位图，还是布隆过滤器？"),
    intro: Phrase(
        "For every link, a crawler asks: have I seen this before? A hash set keeps a fingerprint of each URL and is never wrong, but it grows with the crawl.\n\
         A bitmap keeps only a row of bits, and switches on the one that the URL's hash points at. A Bloom filter switches on several. Both call a URL known if all its bits are on, even where other URLs switched them on. That is a false positive, and the page is never fetched.",
        "每遇到一条链接，爬虫都要问：这个见过吗？哈希集合为每个网址保存一个指纹，从不出错，但会越长越大。\n\
         位图只保存一排比特，把网址的哈希值指向的那一位点亮；布隆过滤器则点亮好几位。只要一个网址的各位都亮着，它们就认为“见过”，哪怕这些位是别的网址点亮的。这就是误判，而那个页面永远不会被抓取。",
    ),
    takeaway: Phrase(
        "A false positive gives no error, and can hide everything that only the lost page links to. Ten million URLs fit in an exact set of a few hundred megabytes, so exact is the default. `dragline estimate` gives the memory and the loss for your own numbers.",
        "误判不会报错，而且只有那个页面才链接到的内容也会一并丢失。一千万个网址放进精确集合也只需几百 MB，所以默认是精确去重。`dragline estimate` 可以按你的规模算出内存和损失。",
    ),
    controls: &[
        Control::new("kind", Phrase("Remember URLs in", "记录网址的方式"), Input::Choice(&KINDS), "bloom"),
        Control::new(
            "capacity",
            Phrase("Sized for this many URLs", "按多少个网址设计"),
            Input::Number(10, 150, 5),
            "85",
        ),
        Control::new(
            "error",
            Phrase("Error rate when full (%)", "装满时的误判率（%）"),
            Input::Number(2, 30, 1),
            "10",
        ),
    ],
    counters: &[
        Counter(Phrase("Pages found", "找到的页面"), Unit::Things),
        Counter(Phrase("Pages lost", "丢失的页面"), Unit::Things),
        Counter(Phrase("Memory", "内存"), Unit::Bytes),
    ],
    experiments: &[
        Experiment {
            label: Phrase("Make the filter too small", "把过滤器做得太小"),
            values: &[("capacity", "10")],
        },
        Experiment {
            label: Phrase("One bit for each URL", "每个网址只用一位"),
            values: &[("kind", "bitmap")],
        },
        Experiment { label: Phrase("Lose nothing", "一页也不丢"), values: &[("kind", "exact")] },
    ],
    quiz: Quiz {
        question: Phrase(
            "A Bloom filter that was sized for 10 URLs meets a site of 85 pages. How many pages are lost?",
            "按 10 个网址设计的布隆过滤器，遇到了一个有 85 页的网站。会丢多少页？",
        ),
        values: &[("capacity", "10")],
        counter: 1,
        options: &[
            (0, Phrase("None, it only gets slower", "不丢，只是变慢")),
            (1, Phrase("Up to 15", "至多 15 页")),
            (16, Phrase("More than 15", "超过 15 页")),
        ],
    },
    play,
};

const KINDS: [(&str, Phrase); 3] = [
    ("exact", Phrase("Hash set", "哈希集合")),
    ("bitmap", Phrase("Bitmap", "位图")),
    ("bloom", Phrase("Bloom filter", "布隆过滤器")),
];

/// The memory of URLs, and the site that it is about.
#[derive(Debug, Default)]
pub struct Scene {
    /// The size of the filter; 0 for the exact set.
    pub bits: usize,
    /// The pages, from the start page on.
    pub pages: Vec<Page>,
    /// The page that is being looked up.
    pub focus: Track<usize>,
    /// For each kind, its bytes at the chosen error rate for no URLs, and by equal steps up to a billion.
    pub memory: Vec<(Phrase, Vec<u64>)>,
}

/// A page of the site.
#[derive(Debug)]
pub struct Page {
    /// The first bytes of its fingerprint.
    pub fingerprint: u16,
    /// The bits that stand for it.
    pub bits: Vec<usize>,
    /// What became of it.
    pub state: Track<State>,
}

/// What became of a page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// It was taken as new.
    Found,
    /// It was mistaken for a known one.
    Mistaken,
    /// Only a lost page links to it.
    CutOff,
}

fn children(page: usize) -> impl Iterator<Item = usize> {
    (page * BRANCHES + 1..PAGES).take(BRANCHES)
}

/// A page's fingerprint, and the bits that it sets in an empty filter.
fn page_at(url: &str, sizing: Sizing) -> Result<Page, ConfigError> {
    let (key, mut alone) = (KeyRules::default().fingerprint(url, 0), Seen::new(sizing)?);
    alone.insert(key);
    let words = alone.bits();
    let bits = (0..words.len() * 64).filter(|bit| words[bit / 64] >> (bit % 64) & 1 == 1).collect();
    Ok(Page { fingerprint: u16::from_be_bytes([key.0[0], key.0[1]]), bits, state: Track::default() })
}

fn play(settings: &Settings) -> Result<Playthrough, ConfigError> {
    // The seed is part of each URL, and so moves its hash.
    let address = |page: usize| format!("https://site{}.test/{page}", settings.seed);
    let config = Config {
        url: vec![address(0)],
        dedup: settings.get("kind").parse().map_err(ConfigError)?,
        capacity: settings.number("capacity").into(),
        error_rate: f64::from(settings.number("error")) / 100.0,
        concurrency: 1,
        ..Config::default()
    };
    let run = crawl(settings, &config, Mode::Crawl, &mut |visit: &Visit| match number_in(&visit.url) {
        Some(page) => Answer::page("", children(page).chain((page % 20 == 1).then_some(0)).map(address)),
        None => Answer::status(404),
    })?;

    let sizing = Sizing::new(config.dedup, config.capacity, config.error_rate)?;
    let mut scene = Scene { bits: Seen::new(sizing)?.bits().len() * 64, ..Scene::default() };
    scene.pages = (0..PAGES).map(|page| page_at(&address(page), sizing)).collect::<Result<_, _>>()?;
    for (name, label) in KINDS {
        let kind = name.parse().map_err(ConfigError)?;
        let bytes = |urls| Ok(Sizing::new(kind, urls, config.error_rate)?.bytes(urls));
        scene.memory.push((label, (0..=100).map(|step| bytes(step * 10_000_000)).collect::<Result<_, _>>()?));
    }

    let mut script = Script::new(settings, &run.events);
    let (bits, hashes) = (scene.bits, sizing.hashes());
    if config.dedup == DedupKind::Exact {
        say!(
            script,
            Plain,
            "The site has {PAGES} pages, and the set is empty.",
            "网站有 {PAGES} 个页面，集合还是空的。"
        );
    } else {
        script.counts[2] = sizing.bytes(0);
        say!(
            script,
            Plain,
            "The site has {PAGES} pages. All {bits} bits are off, and each URL will pick {hashes} of them.",
            "网站有 {PAGES} 个页面。{bits} 个比特全是暗的，每个网址会选中其中 {hashes} 个。"
        );
    }
    for event in &run.events {
        match script.reach(event) {
            EventKind::Queued { url, .. } => scene.look_up(url, true, sizing, &mut script),
            EventKind::LinkKnown { url, .. } => scene.look_up(url, false, sizing, &mut script),
            _ => {}
        }
    }
    let ([found, lost, _], memory) = (script.counts, Unit::Bytes.show(script.counts[2]));
    match lost {
        0 => say!(
            script,
            Good,
            "All {found} pages were found, with {memory} of memory.",
            "{found} 个页面全部找到，用了 {memory} 内存。"
        ),
        _ => say!(
            script,
            Bad,
            "The crawl ends with no error, in only {memory} of memory, but it lost {lost} of the {PAGES} pages.",
            "抓取结束，没有报错，只用了 {memory} 内存，但 {PAGES} 个页面里丢了 {lost} 个。"
        ),
    };
    let shown = if config.dedup == DedupKind::Exact {
        Config { url: config.url, ..Config::default() }
    } else {
        config
    };
    Ok(script.finish(super::Scene::Dedup(scene), (shown.command_line(Mode::Crawl), None)))
}

impl Scene {
    fn is_found(&self, page: usize) -> bool {
        self.pages[page].state.at(usize::MAX) == Some(&State::Found)
    }

    fn look_up(&mut self, url: &WebUrl, is_new: bool, sizing: Sizing, script: &mut Script) {
        let (page, step) = (number_in(url).unwrap_or_default(), script.next());
        let Page { fingerprint, ref bits, .. } = self.pages[page];
        let listed = |numbers: &[usize]| numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
        let setter = |bit: &usize| {
            (0..PAGES).find(|&other| self.is_found(other) && self.pages[other].bits.contains(bit))
        };
        let mut setters: Vec<usize> = bits.iter().filter_map(setter).collect();
        let (off, picked) = (bits.len() - setters.len(), listed(bits));
        self.focus.set(step, page);
        if is_new {
            script.counts[0] += 1;
            script.counts[2] = sizing.bytes(script.counts[0]);
            match bits.len() {
                0 => say!(
                    script,
                    Good,
                    "Page {page} has the fingerprint `{fingerprint:04x}…`, which is not in the set. It is new.",
                    "第 {page} 页的指纹是 `{fingerprint:04x}…`，集合里没有，是新页面。"
                ),
                1 => say!(
                    script,
                    Good,
                    "Page {page} picks bit {picked}. It was off, so the page is new.",
                    "第 {page} 页选中第 {picked} 位。它原本是暗的，所以是新页面。"
                ),
                _ => say!(
                    script,
                    Good,
                    "Page {page} picks bits {picked}. With {off} of them still off, it must be new.",
                    "第 {page} 页选中第 {picked} 位。其中 {off} 位还是暗的，所以一定是新页面。"
                ),
            };
            self.pages[page].state.set(step, State::Found);
        } else if self.is_found(page) {
            say!(
                script,
                Plain,
                "A link leads back to page {page}, which is rightly taken as known.",
                "有条链接指回第 {page} 页，它被正确地判为见过。"
            );
        } else {
            setters.sort_unstable();
            setters.dedup();
            let (setters, hidden) = (listed(&setters), self.lose(page, State::Mistaken, step) - 1);
            script.counts[1] += hidden + 1;
            match hidden {
                0 => say!(
                    script,
                    Bad,
                    "False positive! Page {page} is new, but its bits ({picked}) were switched on by other pages ({setters}).",
                    "误判！第 {page} 页是新的，但它的比特（{picked}）已被别的页面（{setters}）点亮。"
                ),
                _ => say!(
                    script,
                    Bad,
                    "False positive! Other pages ({setters}) switched on all the bits of page {page}. It is lost, with the {hidden} pages behind it.",
                    "误判！别的页面（{setters}）点亮了第 {page} 页的全部比特。它和它后面的 {hidden} 个页面都丢了。"
                ),
            };
        }
    }

    /// Marks a page and all behind it, and tells how many those are.
    fn lose(&mut self, page: usize, state: State, step: usize) -> u64 {
        self.pages[page].state.set(step, state);
        1 + children(page).map(|child| self.lose(child, State::CutOff, step)).sum::<u64>()
    }
}
