//! The tables that results can be read as.

use std::borrow::Cow;
use std::cmp::Ordering;

use dragline_core::plan::PAGE_KEY;
use dragline_core::report::Problem;
use dragline_core::{Outcome, Reason, WebUrl};
use serde_json::Value;

use crate::crawl::results::Results;
use crate::crawl::words;
use crate::shell::Lang;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sheet {
    Pages,
    Rows,
    Broken,
    Unfollowed,
}

pub struct Column {
    pub name: String,
    /// Its style class.
    pub kind: &'static str,
}

pub enum Cell<'a> {
    Empty,
    Text(Cow<'a, str>),
    Url(&'a str),
    Count(u64),
    Bytes(u64),
    Millis(u64),
    Number(&'a serde_json::Number),
    /// A style class, and a label.
    Badge(&'static str, &'static str),
}

const PAGE_COLUMNS: [(&str, &str, &str); 7] = [
    ("Result", "结果", "badge-column"),
    ("URL", "网址", "wide"),
    ("Title", "标题", "wide"),
    ("Status", "状态码", "number"),
    ("Depth", "深度", "number"),
    ("Size", "大小", "number"),
    ("Time", "用时", "number"),
];

impl Sheet {
    pub const ALL: [Self; 4] = [Self::Pages, Self::Rows, Self::Broken, Self::Unfollowed];

    pub fn name(self, lang: Lang) -> &'static str {
        match self {
            Self::Pages => lang.pick("Pages", "页面"),
            Self::Rows => lang.pick("Rows", "数据行"),
            Self::Broken => lang.pick("Broken links", "失效链接"),
            Self::Unfollowed => lang.pick("Not followed", "未跟随"),
        }
    }

    pub fn len(self, results: &Results) -> usize {
        match self {
            Self::Pages => results.records.len(),
            Self::Rows => results.rows.len(),
            Self::Broken => results.link_check.links.len(),
            Self::Unfollowed => results.unfollowed.len(),
        }
    }

    pub fn columns(self, lang: Lang, results: &Results) -> Vec<Column> {
        let (fixed, named): (&[_], &[String]) = match self {
            Self::Pages => (&PAGE_COLUMNS, &results.table.fields),
            Self::Rows => (&[], &results.row_columns),
            Self::Broken | Self::Unfollowed => (
                &[
                    ("Reason", "原因", "badge-column"),
                    ("Link", "链接", "wide"),
                    ("Found on", "所在页面", "wide"),
                ],
                &[],
            ),
        };
        let fixed = fixed
            .iter()
            .map(|&(english, chinese, kind)| Column { name: lang.pick(english, chinese).into(), kind });
        fixed.chain(named.iter().map(|name| Column { name: name.clone(), kind: "field" })).collect()
    }

    pub fn cell(self, lang: Lang, results: &Results, row: usize, column: usize) -> Cell<'_> {
        let ending = |reason: Option<Reason>| {
            Cell::Badge(words::tone(reason.map_or(Outcome::Ok, Reason::outcome)), words::ending(lang, reason))
        };
        match self {
            Self::Pages => {
                let record = &results.records[row];
                match column {
                    0 => ending(record.reason),
                    1 => Cell::Url(record.url.as_str()),
                    2 => record.title.as_deref().map_or(Cell::Empty, |title| Cell::Text(title.into())),
                    3 => record.status.map_or(Cell::Empty, |status| Cell::Count(status.into())),
                    4 => Cell::Count(record.depth.into()),
                    5 => record.bytes.map_or(Cell::Empty, Cell::Bytes),
                    6 if record.attempts == 0 => Cell::Empty,
                    6 => Cell::Millis(record.elapsed_ms),
                    _ => {
                        let name = &results.table.fields[column - PAGE_COLUMNS.len()];
                        record.extras.fields.as_ref().and_then(|fields| fields.get(name)).into()
                    }
                }
            }
            Self::Rows => {
                match (&*results.row_columns[column], results.rows[row].get(&results.row_columns[column])) {
                    (PAGE_KEY, Some(Value::String(url))) => Cell::Url(url),
                    (_, value) => value.into(),
                }
            }
            Self::Broken => {
                let link = &results.link_check.links[row];
                match column {
                    0 => match link.problem {
                        Problem::Failed(reason) => ending(Some(reason)),
                        Problem::DeadFragment => {
                            Cell::Badge("bad", lang.pick("No such fragment", "锚点不存在"))
                        }
                        _ => Cell::Badge("", lang.pick("Could not be tested", "未能检测")),
                    },
                    1 => Cell::Url(&link.target),
                    _ => Cell::Url(&link.source),
                }
            }
            Self::Unfollowed => {
                let link = &results.unfollowed[row];
                match column {
                    0 => Cell::Badge("", words::passed_over(lang, link.why)),
                    1 => Cell::Url(link.url.as_str()),
                    _ => link.parent.as_ref().map_or(Cell::Empty, |parent| Cell::Url(parent.as_str())),
                }
            }
        }
    }

    /// The URL that a row tells of.
    pub fn url(self, results: &Results, row: usize) -> Option<WebUrl> {
        match self {
            Self::Pages => Some(results.records[row].url.clone()),
            Self::Rows => WebUrl::parse(results.rows[row].get(PAGE_KEY)?.as_str()?).ok(),
            Self::Broken => WebUrl::parse(&results.link_check.links[row].target).ok(),
            Self::Unfollowed => Some(results.unfollowed[row].url.clone()),
        }
    }
}

impl<'a> From<Option<&'a Value>> for Cell<'a> {
    fn from(value: Option<&'a Value>) -> Self {
        match value {
            None | Some(Value::Null) => Self::Empty,
            Some(Value::String(text)) => Self::Text(text.into()),
            Some(Value::Number(number)) => Self::Number(number),
            Some(other) => Self::Text(other.to_string().into()),
        }
    }
}

impl Cell<'_> {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Url(text) | Self::Badge(_, text) => Some(text),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Count(number) | Self::Bytes(number) | Self::Millis(number) => Some(*number as f64),
            Self::Number(number) => number.as_f64(),
            _ => None,
        }
    }

    /// Empty cells, then numbers, then text.
    pub fn order(&self, other: &Self) -> Ordering {
        self.text()
            .cmp(&other.text())
            .then_with(|| self.number().partial_cmp(&other.number()).unwrap_or(Ordering::Equal))
    }
}
