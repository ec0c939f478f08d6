use super::*;
use crate::dedup::{DedupKind, Sizing};

fn settings(name: &str, values: &[(&str, &str)]) -> Settings {
    let mut settings = Settings::new(Lesson::find(name).unwrap(), Language::English);
    values.iter().for_each(|(key, value)| settings.set(key, value).unwrap());
    settings
}

fn play(name: &str, values: &[(&str, &str)]) -> Playthrough {
    settings(name, values).play().unwrap()
}

fn totals(name: &str, values: &[(&str, &str)]) -> [u64; 3] {
    play(name, values).totals()
}

#[track_caller]
fn assert_says(run: &Playthrough, words: &str) {
    let lines: Vec<&str> = run.steps.iter().map(|step| &*step.line).collect();
    assert!(lines.iter().any(|line| line.contains(words)), "no {words:?} in {lines:#?}");
}

#[test]
fn depth_first_falls_into_the_calendar_and_the_other_orders_do_not() {
    assert_eq!(totals("frontier", &[]), [13, 5, 2]);
    assert_eq!(totals("frontier", &[("trap", "on"), ("order", "depth")]), [16, 0, 14]);
    assert_eq!(totals("frontier", &[("trap", "on")]), [16, 5, 5]);
    assert_eq!(totals("frontier", &[("trap", "on"), ("order", "depth"), ("depth", "3")]), [13, 5, 2]);
    assert_eq!(totals("frontier", &[("order", "priority"), ("budget", "6")]), [6, 5, 0]);
}

#[test]
fn the_queue_keeps_its_order_beyond_the_budget() {
    let waiting = |order| {
        let run =
            play("frontier", &[("order", order), ("budget", "3"), ("site", "/ -> /a /b /c\n/a -> /a1 /a2")]);
        let Scene::Frontier(scene) = run.scene else { panic!() };
        scene.order[3..].iter().map(|&page| scene.pages[page].name.clone()).collect::<Vec<_>>()
    };
    assert_eq!(waiting("breadth"), ["/c", "/a1", "/a2"]);
    assert_eq!(waiting("depth"), ["/a2", "/b", "/c"]);
}

#[test]
fn an_edited_site_is_crawled_or_refused_by_its_line() {
    assert_eq!(totals("frontier", &[("site", "/ → shop, /茶\r\n\r\n/茶->/shop/2")]), [4, 2, 0]);
    let error = settings("frontier", &[("site", "/ -> /a\n/a -> https://other.test/")]).play().unwrap_err();
    assert!(error.0.starts_with("line 2 "), "{error}");
}

#[test]
fn a_parser_finds_every_link_and_a_regex_does_not() {
    let run = play("links", &[]);
    assert_eq!(run.totals(), [6, 0, 0]);
    assert_says(&run, "`https://site.test/shop/pots/`");
    assert_says(&run, "`/old` gives no new link");
    assert_eq!(totals("links", &[("merge", "on")]), [5, 0, 0]);
    assert_eq!(totals("links", &[("reader", "regex")]), [2, 5, 4]);
}

#[test]
fn a_link_joins_the_queue_only_where_the_crawler_queues_it() {
    let nofollow = "<meta name=robots content=nofollow><a href=\"/a\">";
    let cases = [
        ("<a href=\"https://other.test/\">", "it leads to another site"),
        ("<a href=\"/a/a/a/a/a/a/a/a/a\">", "it looks like a trap"),
        ("<a href=\"#top\">", "known already"),
        (nofollow, "the page says `nofollow`"),
    ];
    for (html, words) in cases {
        let run = play("links", &[("html", html), ("url", "example.com/news")]);
        assert_says(&run, words);
        assert!(run.steps.iter().all(|step| !step.line.contains("joins the queue")), "{html}");
        assert_eq!(run.totals(), [1, 0, 0], "{html}");
    }
    assert_says(&play("links", &[("html", nofollow), ("reader", "regex")]), "joins the queue");
}

#[test]
fn the_pages_address_is_read_as_a_seed_is() {
    for typed in ["example.com/go?to=http://a.test/", "localhost/x", "“https://a.test/”", "a.test/?q={b}"]
    {
        let url = crate::Request::get(typed).unwrap().url;
        assert_says(&play("links", &[("url", typed)]), &format!("came from `{url}`"));
    }
    for typed in ["word", "a.test/{1..3}"] {
        assert!(settings("links", &[("url", typed)]).play().is_err(), "{typed}");
    }
}

#[test]
fn links_are_found_however_the_page_is_broken_into_lines() {
    let html = "<a\nhref=a>one\n</a><a href=b></a><img src=c><a href=d>\n<base href=/x/><a href=a>one</a>";
    assert_eq!(totals("links", &[("html", html)]), [3, 0, 0]);
}

#[test]
fn a_filter_loses_just_the_pages_whose_bits_others_set() {
    assert_eq!(totals("dedup", &[("kind", "exact"), ("capacity", "10")])[..2], [85, 0]);
    let run = play("dedup", &[("capacity", "10")]);
    let ([found, lost, _], Scene::Dedup(scene)) = (run.totals(), &run.scene) else { panic!() };
    assert!(lost > 15 && found + lost == 85, "{found} and {lost}");
    for page in &scene.pages {
        let &(step, state) = &page.state.until(usize::MAX)[0];
        let earlier =
            || scene.pages.iter().filter(|other| other.state.at(step - 1) == Some(&dedup::State::Found));
        let was_covered = page.bits.iter().all(|bit| earlier().any(|other| other.bits.contains(bit)));
        assert!(state == dedup::State::CutOff || was_covered == (state == dedup::State::Mistaken));
    }
}

#[test]
fn over_many_seeds_a_bitmap_errs_as_often_as_its_size_foretells() {
    let mistakes = |seed: u32| {
        let run = play("dedup", &[("kind", "bitmap"), ("seed", &seed.to_string())]);
        run.steps.iter().filter(|step| step.line.starts_with("False positive")).count()
    };
    let mean = (1..=20).map(mistakes).sum::<usize>() as f64 / 20.0;
    let expected = Sizing::new(DedupKind::Bitmap, 85, 0.1).unwrap().expected_loss(85);
    assert!((mean / expected - 1.0).abs() < 0.35, "{mean} against {expected}");
    assert!(mistakes(1) > 0, "the first seed shows the failure");
}

#[test]
fn the_longest_rule_wins_and_a_503_closes_the_site() {
    let run = play("robots", &[]);
    assert_eq!(run.totals(), [3, 5, 0]);
    assert_says(
        &run,
        "`/shop/cart/help` is open: `Allow: /shop/cart/help` beats `Disallow: /shop/cart`, by 15 characters to 10",
    );
    assert_says(&play("robots", &[("file", "User-agent: *\nDisallow: /\nAllow: /")]), "Allow wins a tie");
    assert_eq!(totals("robots", &[("agent", "GreedyBot/2.1")]), [0, 8, 0]);
    assert_eq!(totals("robots", &[("status", "404")]), [8, 0, 0]);
    assert_eq!(totals("robots", &[("status", "503")]), [0, 8, 0]);
}

#[test]
fn jitter_beats_a_stampede_on_time_and_hammering_on_requests() {
    let [none, fixed, doubling, jitter] =
        ["none", "fixed", "exponential", "jitter"].map(|policy| totals("retry", &[("policy", policy)]));
    assert_eq!([none[0], fixed[0], doubling[0], jitter[0]], [0, 24, 24, 24]);
    assert_eq!([none[1], fixed[1], doubling[1]], [24, 180, 132]);
    assert_says(&play("retry", &[("policy", "exponential")]), "coming back as a crowd");
    assert_says(&play("retry", &[("policy", "fixed")]), "had to bear 180 requests");
    assert!(jitter[1] < doubling[1] && jitter[2] * 2 < doubling[2], "{jitter:?} and {doubling:?}");
}

#[test]
fn only_failures_that_may_pass_are_tried_again() {
    let served = ["502", "connect", "404", "403"].map(|failure| totals("retry", &[("failure", failure)])[0]);
    assert_eq!(served, [24, 24, 0, 0]);
}

#[test]
fn haste_earns_a_429_and_a_slow_host_can_starve_a_quick_one() {
    assert_eq!(totals("politeness", &[])[..2], [24, 0]);
    let hasty = play("politeness", &[("delay", "0")]);
    let [pages, refused, quick] = hasty.totals();
    assert!(pages == 24 && refused > 0 && quick < 1000);
    assert_says(&hasty, "`Retry-After` pauses all of touchy.test for 3.0 s");
    let starved = play("politeness", &[("delay", "0"), ("per-host", "6"), ("concurrency", "3")]);
    assert!(starved.totals()[2] > 4000);
    assert_says(&starved, "quick.test gets its first turn only now");
}

#[test]
fn every_stage_is_needed_and_so_is_a_jar_each() {
    assert_eq!(totals("handlers", &[]), [5, 2, 0]);
    let without = ["retry", "redirect", "headers", "cookies", "proxy"]
        .map(|stage| totals("handlers", &[(stage, "off")]));
    assert_eq!(without, [[4, 1, 0], [2, 0, 0], [2, 0, 0], [22, 0, 0], [2, 0, 0]]);
    assert_says(&play("handlers", &[("jars", "1")]), "B gets `Basket of A`");
}

#[test]
fn each_way_of_discovery_has_its_blind_spot() {
    assert_eq!(totals("discovery", &[]), [37, 0, 45]);
    assert_eq!(totals("discovery", &[("gap", "5")]), [14, 21, 19]);
    assert_eq!(totals("discovery", &[("gap", "5"), ("max-misses", "6")])[..2], [35, 0]);
    assert_eq!(totals("discovery", &[("way", "sitemap")]), [29, 8, 33]);
    assert_eq!(totals("discovery", &[("way", "pages")]), [21, 16, 24]);
    let [found, missed, requests] = totals("discovery", &[("way", "links")]);
    assert!(found > 21 && missed > 0 && requests > found + 10);
}

#[test]
fn headers_save_the_downloads_and_a_wrong_charset_garbles_titles() {
    let ([read, saved, garbled], [all, ..]) =
        (totals("streaming", &[]), totals("streaming", &[("gate", "off")]));
    assert!(saved > read * 20 && read + saved == all && garbled == 0);
    assert_eq!(totals("streaming", &[("label", "none")])[2], 0);
    assert_says(&play("streaming", &[("label", "iso-8859-1")]), "`²è¾\u{ad}Ò»Ö®Ô´`");
    assert_says(&play("streaming", &[("encoding", "gbk")]), "`Our caf茅`");
}

#[test]
fn each_quiz_is_answered_by_its_run() {
    let answer = |lesson: &'static Lesson| {
        let run = Settings::new(lesson, Language::English).preset(lesson.quiz.values).play().unwrap();
        lesson.quiz.options[lesson.quiz.answer(&run)].1.0
    };
    let expected = [
        "None",
        "3 or fewer",
        "More than 15",
        "None",
        "After 30 s",
        "After 3 s",
        "More than 10",
        "Under half",
        "2",
    ];
    assert_eq!(LESSONS.map(answer), expected);
}

#[test]
fn presets_and_defaults_are_within_the_limits() {
    for lesson in LESSONS {
        let base = Settings::new(lesson, Language::English);
        for values in
            lesson.experiments.iter().map(|experiment| experiment.values).chain([lesson.quiz.values])
        {
            let mut set = settings(lesson.name, values);
            base.preset(values).values().for_each(|(control, value)| set.set(control.key, value).unwrap());
            assert!(set == base.preset(values) && set != base, "{} {values:?}", lesson.name);
        }
    }
}

#[test]
fn a_value_past_its_limit_is_refused_by_name() {
    let refusal = |key, value: &str| settings("frontier", &[]).set(key, value).unwrap_err().0;
    assert_eq!(refusal("budget", "31"), "`budget` takes 3 to 30");
    assert_eq!(refusal("order", "random"), "`order` takes breadth, depth, priority");
    assert_eq!(refusal("site", &"/".repeat(2001)), "`site` takes up to 24 lines and 2000 characters");
    assert!(refusal("speed", "2").ends_with("it has order, depth, budget, trap, site"));
}

#[test]
fn any_settings_give_one_run_in_both_languages() {
    let mut chance = fastrand::Rng::with_seed(6);
    for lesson in LESSONS.into_iter().cycle().take(LESSONS.len() * 12) {
        let mut english = Settings::new(lesson, Language::English);
        english.seed = chance.u32(..);
        for control in lesson.controls {
            let value = match control.input {
                Input::Choice(choices) => chance.choice(choices).unwrap().0.to_owned(),
                Input::Number(least, most, _) => {
                    [least, most, chance.u32(least..=most)][chance.usize(..3)].to_string()
                }
                Input::Switch => chance.bool().to_string(),
                Input::Text(_) => {
                    let garble = |c| {
                        if chance.u8(..40) == 0 {
                            chance.choice("茶{\u{1b}<%#/ ".chars().collect::<Vec<_>>()).unwrap()
                        } else {
                            c
                        }
                    };
                    control.default.chars().map(garble).collect()
                }
            };
            english.set(control.key, &value).unwrap();
        }
        let mut chinese = english.clone();
        chinese.language = Language::Chinese;
        let (one, other) = match (english.play(), chinese.play()) {
            (Ok(one), Ok(other)) => (one, other),
            (one, other) => {
                assert!(
                    one.is_err() && other.is_err() && ["frontier", "links", "robots"].contains(&lesson.name)
                );
                continue;
            }
        };
        assert_eq!((one.digest, one.steps.len()), (other.digest, other.steps.len()), "{}", lesson.name);
        for (step, twin) in one.steps.iter().zip(&other.steps) {
            assert_eq!((step.at, step.counts, step.tone), (twin.at, twin.counts, twin.tone));
            assert!(step.line != twin.line && !step.line.contains(char::is_control), "{}", step.line);
        }
    }
}

#[test]
fn the_seed_moves_every_run() {
    for Lesson { name, .. } in LESSONS {
        assert_ne!(play(name, &[]).digest, play(name, &[("seed", "2")]).digest, "{name}");
    }
}

#[test]
fn the_lessons_libraries_refuse_what_they_leave_out() {
    let refusal = |option: &str, values: &[&str]| {
        let mut config = crate::Config::default();
        config.set(option, values).unwrap();
        let site = &mut |_: &crate::sim::Visit| crate::sim::Answer::status(404);
        script::crawl(&settings("links", &[]), &config, crate::Mode::Crawl, site).unwrap_err().0
    };
    for (option, value) in
        [("include", "a"), ("field", "a=css:h1"), ("markdown", "true"), ("next", "xpath://a")]
    {
        assert!(refusal(option, &[value]).contains(option), "{option}");
    }
}
