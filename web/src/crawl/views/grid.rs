//! A table that renders only the rows in sight, so that its length costs nothing.

use dragline_core::config::Size;
use web_sys::Element;
use yew::prelude::*;

use super::Scene;
use super::overview::export_button;
use super::selection::{Query, Selection};
use super::sheet::{Cell, Column, Sheet};
use crate::crawl::files::Export;
use crate::crawl::results::Results;
use crate::crawl::words::{self, count};
use crate::shell::{Lang, shortened, t, use_lang, value_of};

/// In CSS pixels, as `crawl.css` has them.
const ROW_HEIGHT: f64 = 34.0;
const VIEW_HEIGHT: f64 = 560.0;
/// Browsers cannot lay out much more, so a longer table scrolls faster than its scroll bar.
const MAX_HEIGHT: f64 = 8e6;
/// Rows rendered beyond each edge.
const MARGIN: usize = 8;
const MAX_CELL_CHARS: usize = 300;

#[derive(PartialEq, Properties)]
pub struct GridProps {
    pub sheet: Sheet,
    pub scene: Scene,
}

#[component]
pub fn Grid(GridProps { sheet, scene }: &GridProps) -> Html {
    let (lang, sheet) = (use_lang(), *sheet);
    let (query, scrolled, cursor) =
        (use_state(Query::default), use_state_eq(|| 0), use_state_eq(|| None::<usize>));
    let (selection, scroller) = (use_mut_ref(Selection::default), use_node_ref());
    let results = scene.session.results.borrow();
    selection.borrow_mut().update(sheet, &query, lang, &results);
    let (shown, columns) = (selection.borrow(), sheet.columns(lang, &results));
    let window = Window::at(f64::from(*scrolled), shown.rows.len());

    let ask = {
        let (query, cursor, scroller) = (query.setter(), cursor.setter(), scroller.clone());
        Callback::from(move |changed| {
            scroller.cast::<Element>().inspect(|scroller| scroller.set_scroll_top(0));
            cursor.set(None);
            query.set(changed);
        })
    };
    let choose = {
        let (scene, selection, cursor) = (scene.clone(), selection.clone(), cursor.setter());
        Callback::from(move |place: usize| {
            let row = selection.borrow().rows.get(place).copied();
            let url = row.and_then(|row| sheet.url(&scene.session.results.borrow(), row as usize));
            cursor.set(Some(place));
            scene.on_select.emit(url);
        })
    };
    let onkeydown = {
        let (choose, scroller, now, len) = (choose.clone(), scroller.clone(), *cursor, shown.rows.len());
        move |event: KeyboardEvent| {
            let Some((place, scroller)) = step(&event.key(), now, len).zip(scroller.cast::<Element>()) else {
                return;
            };
            event.prevent_default();
            let (top, now) = (place as f64 * ROW_HEIGHT, f64::from(scroller.scroll_top()) * window.speed);
            let lowest = top + 2.0 * ROW_HEIGHT - f64::from(scroller.client_height());
            scroller.set_scroll_top((now.max(lowest).min(top) / window.speed) as i32);
            choose.emit(place);
        }
    };
    let onscroll = move |event: Event| scrolled.set(event.target_unchecked_into::<Element>().scroll_top());
    let row = |place: usize| {
        let cell = |(index, column): (usize, &Column)| {
            let cell = sheet.cell(lang, &results, shown.rows[place] as usize, index);
            html! { <td class={column.kind}>{ content(&cell, &results) }</td> }
        };
        let is_chosen = *cursor == Some(place) && scene.selected.is_some();
        html! {
            <tr key={place} aria-rowindex={(place + 2).to_string()} aria-selected={is_chosen.to_string()}
                onclick={choose.reform(move |_| place)}>{ for columns.iter().enumerate().map(cell) }</tr>
        }
    };
    let nothing = match sheet {
        _ if sheet.len(&results) > 0 => lang.pick("Nothing matches.", "没有符合条件的内容。"),
        Sheet::Broken if scene.session.is_live() => {
            lang.pick("They are listed when the crawl ends.", "抓取结束后列出。")
        }
        _ if scene.session.is_live() => lang.pick("Nothing yet.", "暂时还没有。"),
        _ => lang.pick("There are none.", "没有。"),
    };
    html! {
        <>
            { toolbar(lang, sheet, scene, &query, &shown, &ask) }
            <div class="grid" ref={scroller} tabindex="0" role="group" aria-label={sheet.name(lang)} {onscroll} {onkeydown}>
                <div style={format!("height:{}px;padding-top:{}px", window.height as u32, window.top as u32)}>
                    <table aria-rowcount={(shown.rows.len() + 1).to_string()}>
                        <thead><tr>{ for columns.iter().enumerate().map(|it| heading(it, &query, &ask)) }</tr></thead>
                        <tbody>{ for (window.first..window.end).map(row) }</tbody>
                    </table>
                </div>
                if shown.rows.is_empty() { <p class="empty">{ nothing }</p> }
            </div>
        </>
    }
}

/// The rows to render at one scroll position.
#[derive(Clone, Copy)]
struct Window {
    first: usize,
    end: usize,
    /// Where the first of them goes, and the height of all.
    top: f64,
    height: f64,
    /// Pixels of rows for each pixel scrolled.
    speed: f64,
}

impl Window {
    fn at(scrolled: f64, len: usize) -> Self {
        let full = (len + 1) as f64 * ROW_HEIGHT;
        let height = full.min(MAX_HEIGHT);
        let speed = if full > height { (full - VIEW_HEIGHT) / (height - VIEW_HEIGHT) } else { 1.0 };
        let scrolled = scrolled.min(height);
        let in_sight = (scrolled * speed / ROW_HEIGHT) as usize;
        let end = (in_sight + (VIEW_HEIGHT / ROW_HEIGHT) as usize + MARGIN).min(len);
        let first = in_sight.saturating_sub(MARGIN).min(end);
        Self { first, end, top: scrolled * (1.0 - speed) + first as f64 * ROW_HEIGHT, height, speed }
    }
}

/// The place that a key moves the cursor to.
fn step(key: &str, cursor: Option<usize>, len: usize) -> Option<usize> {
    let (last, page) = (len.checked_sub(1)?, (VIEW_HEIGHT / ROW_HEIGHT) as isize - 2);
    let by = |rows| cursor.map_or(0, |place| place.saturating_add_signed(rows).min(last));
    Some(match key {
        "ArrowDown" => by(1),
        "ArrowUp" => by(-1),
        "PageDown" => by(page),
        "PageUp" => by(-page),
        "Home" => 0,
        "End" => last,
        _ => return None,
    })
}

fn toolbar(
    lang: Lang,
    sheet: Sheet,
    scene: &Scene,
    query: &Query,
    shown: &Selection,
    ask: &Callback<Query>,
) -> Html {
    let results = scene.session.results.borrow();
    let [searched, filtered] = [query.clone(), query.clone()];
    let oninput = ask.reform(move |event: InputEvent| Query { search: value_of(&event), ..searched.clone() });
    let onchange = ask.reform(move |event: Event| Query { filter: value_of(&event), ..filtered.clone() });
    let option = |value: &'static str, label: &'static str| {
        html! { <option key={value} {value} selected={query.filter == value}>{ label }</option> }
    };
    let total = match sheet {
        Sheet::Unfollowed => results.stats.passed_over.values().sum::<u64>().max(sheet.len(&results) as u64),
        _ => sheet.len(&results) as u64,
    };
    let filled = results.stats.filled.iter().filter(|_| sheet == Sheet::Rows && !scene.session.is_live());
    let filled: String = filled
        .map(|(name, filled)| t!(lang, " · {} with {name}", " · {} 行有 {name}", count(*filled)))
        .collect();
    let search = lang.pick("Search", "搜索");
    html! {
        <div class="toolbar">
            <input type="search" aria-label={search} placeholder={search} value={query.search.clone()} {oninput} />
            if !shown.labels.is_empty() {
                <select aria-label={lang.pick("Filter", "筛选")} {onchange}>
                    { option("", lang.pick("All", "全部")) }
                    { for shown.labels.iter().map(|label| option(label, label)) }
                </select>
            }
            <span class="muted">
                { t!(lang, "{} of {}{filled}", "{} / {}{filled}", count(shown.rows.len() as u64), count(total)) }
            </span>
            if sheet == Sheet::Rows {
                { export_button(&scene.session, Export::RowsJsonl, lang.pick("Rows as JSONL", "数据行存为 JSONL")) }
                { export_button(&scene.session, Export::RowsCsv, lang.pick("Rows as CSV", "数据行存为 CSV")) }
            }
            if sheet == Sheet::Broken {
                { export_button(&scene.session, Export::BrokenCsv, lang.pick("Links as CSV", "链接存为 CSV")) }
                { export_button(&scene.session, Export::Report, lang.pick("HTML report", "HTML 报告")) }
            }
        </div>
    }
}

fn heading((index, column): (usize, &Column), query: &Query, ask: &Callback<Query>) -> Html {
    let (order, next) = match query.sort.filter(|(sorted, _)| *sorted == index) {
        None => (None, Some((index, false))),
        Some((_, false)) => (Some("ascending"), Some((index, true))),
        Some((_, true)) => (Some("descending"), None),
    };
    let next = Query { sort: next, ..query.clone() };
    let onclick = ask.reform(move |_| next.clone());
    html! { <th class={column.kind} aria-sort={order}><button {onclick}>{ &column.name }</button></th> }
}

fn content(cell: &Cell, results: &Results) -> Html {
    let cut = |text: &str| shortened(text, MAX_CELL_CHARS);
    let text = match cell {
        Cell::Empty => String::new(),
        Cell::Text(text) => cut(text),
        Cell::Url(url) => {
            return html! { <span class="mono">{ cut(&words::readable(results.short(url))) }</span> };
        }
        Cell::Count(number) => count(*number),
        Cell::Bytes(bytes) => Size(*bytes).rounded(),
        Cell::Millis(ms) => words::span(*ms),
        Cell::Number(number) => number.to_string(),
        Cell::Badge(tone, label) => return html! { <span class={classes!("badge", *tone)}>{ *label }</span> },
    };
    html! { text }
}

#[test]
fn the_last_row_comes_into_sight_however_long_the_table() {
    for len in [40, 100_000, 3_000_000] {
        let bottom = Window::at(0.0, len).height - VIEW_HEIGHT;
        let window = Window::at(bottom, len);
        let last_edge = window.top + (window.end - window.first + 1) as f64 * ROW_HEIGHT;
        assert_eq!((window.end, last_edge.round()), (len, window.height));
    }
}
