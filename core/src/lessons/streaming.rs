//! Deciding by the headers, and turning bytes into the right characters.

use bytes::Bytes;
use encoding_rs::{Encoding, GBK, UTF_8};

use super::script::{Script, crawl, say, with_url_list};
use super::{Control, Counter, Experiment, Input, Lesson, Phrase, Playthrough, Quiz, Settings, Track, Unit};
use crate::config::{Config, ConfigError, Mode};
use crate::sim::{Answer, Visit};
use crate::{Reason, Response};

/// Path, title or type, and about how many kilobytes.
const LIST: [(&str, Kind, u64); 7] = [
    ("/news", Kind::Page("Spring tea", false), 30),
    ("/catalogue", Kind::Download("application/pdf"), 900),
    ("/longjing", Kind::Page("西湖龙井", false), 40),
    ("/tour", Kind::Download("video/mp4"), 2400),
    ("/backup", Kind::Download(""), 1300),
    ("/classic", Kind::Page("茶经一之源", true), 20),
    ("/about", Kind::Page("Our café", false), 25),
];

#[derive(Clone, Copy)]
enum Kind {
    /// Its title, and whether it is in GBK.
    Page(&'static str, bool),
    Download(&'static str),
}

pub(super) static LESSON: Lesson = Lesson {
    name: "streaming",
    topic: Phrase("Headers and bytes", "响应头与字节"),
    title: Phrase("Why read the headers first?", "为什么要先读响应头？"),
    intro: Phrase(
        "You have a list of addresses and want their titles. Some turn out to be downloads, and nothing in the address says so. But an answer arrives as a stream: a few lines of headers, then the body. A crawler that reads `Content-Type` first can hang up before the body comes.\n\
         The same header names the charset, which says how bytes become characters. With the wrong one you get no error, only nonsense, known as mojibake.",
        "你手上有一份网址清单，想取得它们的标题。其中有些其实是下载文件，从网址上却看不出来。好在响应是以流的形式到达的：先是几行响应头，然后才是正文。先读 `Content-Type` 的爬虫，可以在正文到来之前就挂断。\n\
         这个响应头还写明了字符集，也就是字节如何变成文字。用错了字符集不会报错，只会得到乱码。",
    ),
    takeaway: Phrase(
        "dragline reads HTML only, unless `--accept` names more. It picks the charset as a browser does: byte-order mark, header, `<meta>`, and last a guess from the bytes. `--encoding` overrides a server that lies, but for every page of the job.",
        "除非用 `--accept` 指定别的类型，dragline 只读取 HTML。它像浏览器一样确定字符集：字节顺序标记、响应头、`<meta>`，最后才根据字节来猜。`--encoding` 可以纠正标错的服务器，但它会作用于任务中的每个页面。",
    ),
    controls: &[
        Control::new("gate", Phrase("Hang up on anything but HTML", "不是 HTML 就挂断"), Input::Switch, "on"),
        Control::new(
            "label",
            Phrase("The server says that its GBK page is", "服务器把 GBK 页面标成"),
            Input::Choice(&[
                ("gbk", Phrase("GBK", "GBK")),
                ("none", Phrase("(nothing)", "（不标）")),
                ("iso-8859-1", Phrase("Latin-1", "Latin-1")),
            ]),
            "gbk",
        ),
        Control::new(
            "encoding",
            Phrase("Decode every page as", "所有页面的解码方式"),
            Input::Choice(&[
                ("auto", Phrase("It says", "按其声明")),
                ("utf-8", Phrase("UTF-8", "UTF-8")),
                ("gbk", Phrase("GBK", "GBK")),
            ]),
            "auto",
        ),
    ],
    counters: &[
        Counter(Phrase("Read", "已读取"), Unit::Bytes),
        Counter(Phrase("Saved", "已节省"), Unit::Bytes),
        Counter(Phrase("Garbled titles", "乱码标题"), Unit::Things),
    ],
    experiments: &[
        Experiment { label: Phrase("Download everything", "全部下载"), values: &[("gate", "off")] },
        Experiment { label: Phrase("Assume UTF-8", "一律当作 UTF-8"), values: &[("encoding", "utf-8")] },
        Experiment {
            label: Phrase("Let the server lie", "让服务器标错"),
            values: &[("label", "iso-8859-1")],
        },
    ],
    quiz: Quiz {
        question: Phrase(
            "One of the 4 pages is in GBK, so we decode them all as GBK. The titles are Spring tea, 西湖龙井, 茶经一之源 and Our café. How many come out garbled?",
            "4 个页面里有一个是 GBK 编码，于是我们全部按 GBK 解码。标题分别是 Spring tea、西湖龙井、茶经一之源和 Our café。有几个会变成乱码？",
        ),
        values: &[("encoding", "gbk")],
        counter: 2,
        options: &[
            (0, Phrase("None", "没有")),
            (1, Phrase("1", "1 个")),
            (2, Phrase("2", "2 个")),
            (3, Phrase("3", "3 个")),
        ],
    },
    play,
};

/// The answers, and how much of each was read.
#[derive(Debug, Default)]
pub struct Scene {
    /// The answers, in the order of the list.
    pub answers: Vec<Stream>,
    /// The page whose title was decoded last.
    pub decoded: Track<usize>,
}

/// One answer.
#[derive(Debug)]
pub struct Stream {
    /// Its path.
    pub path: &'static str,
    /// Its `Content-Type`, from the step at which that is known.
    pub label: Track<String>,
    /// The size of its body.
    pub size: u64,
    /// How much of that was read.
    pub read: Track<u64>,
    /// Its title, if it is a page.
    pub title: Option<Title>,
}

/// A title as the author wrote it and as the crawler read it.
#[derive(Debug)]
pub struct Title {
    /// Its bytes.
    pub bytes: Vec<u8>,
    /// The author's charset and characters, and then the crawler's. Each character comes with its number of bytes.
    pub readings: [(&'static str, Vec<(String, usize)>); 2],
    /// The title in the record.
    pub text: String,
    /// Whether that is what the author wrote.
    pub is_right: bool,
}

fn charset(is_gbk: bool) -> &'static Encoding {
    if is_gbk { GBK } else { UTF_8 }
}

/// The characters that bytes make in a charset, each with the number of its bytes.
fn spell(bytes: &[u8], encoding: &'static Encoding) -> (&'static str, Vec<(String, usize)>) {
    let (mut decoder, mut characters, mut pending) =
        (encoding.new_decoder_without_bom_handling(), Vec::new(), 0);
    for (index, byte) in bytes.iter().enumerate() {
        let mut text = String::with_capacity(16);
        let _ = decoder.decode_to_string(&[*byte], &mut text, index + 1 == bytes.len());
        pending += 1;
        if !text.is_empty() {
            characters.push((text, std::mem::take(&mut pending)));
        }
    }
    (encoding.name(), characters)
}

fn answer(settings: &Settings, (path, kind, kilobytes): (&str, Kind, u64)) -> Answer {
    let (label, mut body, filling) = match kind {
        Kind::Page(title, is_gbk) => {
            let label = match if is_gbk { settings.get("label") } else { "utf-8" } {
                "none" => "text/html".to_owned(),
                name => format!("text/html; charset={name}"),
            };
            let prose =
                if is_gbk { "茶者，南方之嘉木也。一尺、二尺乃至数十尺。" } else { "" };
            (label, charset(is_gbk).encode(&format!("<title>{title}</title><p>{prose}")).0.into_owned(), b' ')
        }
        Kind::Download(label) => (label.to_owned(), Vec::new(), 0),
    };
    body.resize((kilobytes * (900 + settings.chance(path, 200))) as usize, filling);
    if label.is_empty() {
        Answer { body: Bytes::from(body), ..Answer::status(200) }
    } else {
        Answer::body(&label, body)
    }
}

fn play(settings: &Settings) -> Result<Playthrough, ConfigError> {
    let config = Config {
        url: LIST.iter().map(|(path, ..)| format!("https://site.test{path}")).collect(),
        accept: if settings.is_on("gate") { Vec::new() } else { vec!["*/*".to_owned()] },
        encoding: Some(settings.get("encoding").to_owned()).filter(|name| name != "auto"),
        ..Config::default()
    };
    let answers = LIST.map(|entry| answer(settings, entry));
    let place = |path: &str| LIST.iter().position(|entry| entry.0 == path);
    let run = crawl(settings, &config, Mode::Fetch, &mut |visit: &Visit| {
        place(visit.url.path()).map_or(Answer::status(404), |index| answers[index].clone())
    })?;

    let (mut script, mut scene, count) = (Script::new(settings, &run.events), Scene::default(), LIST.len());
    say!(
        script,
        Plain,
        "The list has {count} addresses, and we want only their titles.",
        "清单上有 {count} 个网址，我们只要它们的标题。"
    );
    for commit in &run.commits {
        let (Some(record), Some(response)) = (&commit.record, &commit.response) else { continue };
        let Some(index) = place(record.url.path()) else { continue };
        let ((path, kind, _), size) = (LIST[index], answers[index].body.len() as u64);
        let mut stream = Stream { path, size, label: Track::default(), read: Track::default(), title: None };
        if let (Kind::Page(written, is_gbk), Some(used)) = (kind, response.encoding) {
            let (bytes, text) =
                (charset(is_gbk).encode(written).0.into_owned(), record.title.clone().unwrap_or_default());
            let readings = [charset(is_gbk), used].map(|encoding| spell(&bytes, encoding));
            stream.title = Some(Title { bytes, readings, is_right: text == written, text });
            scene.decoded.set(script.next() + 1, scene.answers.len());
        }
        stream.narrate(response, record.reason == Some(Reason::ContentType), &mut script);
        scene.answers.push(stream);
    }
    let ([read, saved, garbled], show) = (script.counts, |bytes| Unit::Bytes.show(bytes));
    let (share, read, saved) = (saved * 100 / (read + saved), show(read), show(saved));
    match (share, garbled) {
        (0, 0) => say!(
            script,
            Bad,
            "We read {read} for a handful of titles, and most of it for nothing.",
            "为了几个标题读了 {read}，其中大部分都是白读。"
        ),
        (_, 0) => say!(
            script,
            Good,
            "Every title is right. We read {read} and saved {saved}, which is {share}% of the bytes.",
            "标题全部正确。读了 {read}，省下 {saved}，占总字节数的 {share}%。"
        ),
        _ => say!(
            script,
            Bad,
            "We read {read}, and no request failed. Yet {garbled} of the titles came out as nonsense.",
            "读了 {read}，没有一个请求失败，却有 {garbled} 个标题成了乱码。"
        ),
    };
    Ok(script.finish(super::Scene::Streaming(scene), with_url_list(&config)))
}

impl Stream {
    /// Tells of the headers in one step, and of the body in the next.
    fn narrate(&mut self, response: &Response, is_dropped: bool, script: &mut Script) {
        let (path, label, read) =
            (self.path, response.header("content-type").unwrap_or_default(), response.body.len() as u64);
        let step = match label {
            "" => say!(
                script,
                Warning,
                "The headers of `{path}` name no type, so its first bytes must tell.",
                "`{path}` 的响应头没有写类型，只好看开头的字节。"
            ),
            _ => say!(
                script,
                Plain,
                "The headers of `{path}` arrive: `Content-Type: {label}`.",
                "`{path}` 的响应头到了：`Content-Type: {label}`。"
            ),
        };
        self.label.set(step, label.to_owned());
        self.read.set(step + 1, read);
        script.counts[0] += read;
        script.counts[1] += self.size - read;
        let (size, saved) = (Unit::Bytes.show(read), Unit::Bytes.show(self.size - read));
        match &self.title {
            Some(Title { text, is_right: true, readings: [_, (used, _)], .. }) => {
                say!(
                    script,
                    Good,
                    "It is a page, so read its {size}. Decoded as {used}, the title is `{text}`.",
                    "是网页，读完它的 {size}。按 {used} 解码，标题是 `{text}`。"
                )
            }
            Some(Title { text, readings: [(real, _), (used, _)], .. }) => {
                script.counts[2] += 1;
                say!(
                    script,
                    Bad,
                    "Mojibake! The bytes are {real}, and decoded as {used} they read `{text}`.",
                    "乱码！这些字节是 {real}，按 {used} 解码就成了 `{text}`。"
                )
            }
            None if !is_dropped => say!(
                script,
                Bad,
                "All {size} are downloaded, and there is no title in them.",
                "{size} 全部下载完，里面却没有标题。"
            ),
            None if read > 0 => say!(
                script,
                Good,
                "The first {size} are no HTML. Hang up, and save {saved}.",
                "开头的 {size} 不是 HTML。挂断，省下 {saved}。"
            ),
            None => say!(
                script,
                Good,
                "That is no page. Hang up before the body, and save {saved}.",
                "这不是网页。在正文到来前挂断，省下 {saved}。"
            ),
        };
    }
}
