//! The parts of a lesson's page.

use dragline_core::lessons::{Counter, LESSONS, Lesson, Phrase, Step};
use yew::html::Scope;
use yew::prelude::*;

use super::{Message, Player};
use crate::learn::canvas::Ink;
use crate::learn::{controls, element, marked, prose, scenes};
use crate::shell::{Command, CopyButton, Icon, icon, route, value_of};

const SPEEDS: [&str; 4] = ["0.5", "1", "2", "4"];

fn button(
    link: &Scope<Player>,
    class: &'static str,
    is_pressed: Option<bool>,
    message: Message,
    label: Html,
) -> Html {
    let (onclick, is_pressed) =
        (link.callback(move |_| message.clone()), is_pressed.map(|it| it.to_string()));
    html! { <button {class} aria-pressed={is_pressed} {onclick}>{ label }</button> }
}

impl Player {
    fn say(&self, english: &'static str, chinese: &'static str) -> Html {
        Phrase(english, chinese).of(self.settings.language).into()
    }

    fn heading(&self, english: &'static str, chinese: &'static str) -> Html {
        element("h2", "", [self.say(english, chinese)])
    }

    pub(super) fn page(&self, link: &Scope<Self>) -> Html {
        let (lesson, language) = (self.settings.lesson(), self.settings.language);
        let place = LESSONS.iter().position(|other| *other == lesson).unwrap_or_default();
        let neighbour = |class: &'static str, place: usize| {
            LESSONS.get(place).map(|Lesson { name, title, .. }| {
                html! { <a {class} href={format!("#/learn/{name}")}>{ title.of(language) }</a> }
            })
        };
        html! {
            <article class="learn lesson">
                <header>
                    <small>
                        <a href="#/learn">{ self.say("Lessons", "课程") }</a>
                        { format!(" / {} · {}", place + 1, lesson.topic.of(language)) }
                    </small>
                    <h1>{ lesson.title.of(language) }</h1>
                    { prose(lesson.intro.of(language)) }
                </header>
                { self.quiz(link) }
                { self.stage(link) }
                { self.panel(link) }
                { self.closing() }
                <nav class="lesson-neighbours">{ neighbour("previous", place.wrapping_sub(1)) }{ neighbour("next", place + 1) }</nav>
            </article>
        }
    }

    fn quiz(&self, link: &Scope<Self>) -> Html {
        let (quiz, language) = (&self.settings.lesson().quiz, self.settings.language);
        let options = quiz.options.iter().enumerate().map(|(index, (_, label))| {
            let class = match self.answer {
                Some(answer) if answer == index => "right",
                Some(_) if self.guess == Some(index) => "wrong",
                _ => "",
            };
            button(
                link,
                class,
                Some(self.guess == Some(index)),
                Message::Guess(index),
                label.of(language).into(),
            )
        });
        let parts = [
            self.heading("Predict, then run", "先预测，再运行"),
            prose(quiz.question.of(language)),
            element("div", "row", options),
        ];
        element("section", "card lesson-quiz", parts)
    }

    fn verdict(&self) -> Option<Html> {
        let answer = self.answer.filter(|_| self.is_at_end() && self.is_quiz_run())?;
        let words = match self.guess == Some(answer) {
            true => self.say("You predicted it: ", "预测正确："),
            false => self.say("Not what you predicted. The run says: ", "和你的预测不同，运行结果是："),
        };
        let option = self.settings.lesson().quiz.options[answer].1.of(self.settings.language);
        Some(element("strong", "lesson-verdict", [words, option.into()]))
    }

    fn stage(&self, link: &Scope<Self>) -> Html {
        let (language, is_playing, last) =
            (self.settings.language, self.timer.is_some(), self.run.steps.len() - 1);
        let Step { line, tone, counts, .. } = &self.run.steps[self.step];
        let (symbol, action) = if is_playing {
            (Icon::Pause, self.say("Pause", "暂停"))
        } else {
            (Icon::Play, self.say("Play", "播放"))
        };
        let go = |step, label| button(link, "", None, Message::GoTo(step), label);
        let counters =
            self.settings.lesson().counters.iter().zip(counts).map(|(Counter(label, unit), &count)| {
                element(
                    "div",
                    "",
                    [
                        element("dt", "", [label.of(language).into()]),
                        element("dd", "", [unit.show(count).into()]),
                    ],
                )
            });
        let pictures = self.width.map(|width| scenes::draw(&self.run, self.step, width, language));
        let speeds = SPEEDS.map(|speed| html! { <option value={speed} selected={speed.parse() == Ok(self.speed)}>{ speed }{ "×" }</option> });
        html! {
            <section class="card lesson-stage" ref={&self.stage}>
                <div class="lesson-head">
                    <div class="lesson-transport">
                        { button(link, "primary", None, Message::PlayOrPause, [icon(symbol), action].into_iter().collect()) }
                        { go(self.step.saturating_sub(1), self.say("Back", "上一步")) }
                        { go(self.step + 1, self.say("Step", "下一步")) }
                        { go(0, self.say("Reset", "重置")) }
                        <input type="range" aria-label={Phrase("Position", "进度").of(language)} max={last.to_string()} value={self.step.to_string()}
                            oninput={link.callback(|event: InputEvent| Message::GoTo(value_of(&event).parse().unwrap_or_default()))} />
                        <span class="lesson-position">{ format!("{} / {last}", self.step) }</span>
                        <select aria-label={Phrase("Speed", "速度").of(language)}
                            onchange={link.callback(|event| Message::Speed(value_of(&event).parse().unwrap_or(1.0)))}>{ for speeds }</select>
                    </div>
                    // A screen reader could not keep up with a run that plays.
                    <p class={classes!("lesson-line", Ink::from(*tone).class())} role="status" aria-live={if is_playing { "off" } else { "polite" }}>
                        <span>{ marked(line) }</span>{ self.verdict() }
                    </p>
                </div>
                { element("dl", "lesson-counters", counters) }
                <div class="lesson-picture" ref={&self.picture}>{ for pictures.into_iter().flatten() }</div>
            </section>
        }
    }

    fn panel(&self, link: &Scope<Self>) -> Html {
        let (lesson, language) = (self.settings.lesson(), self.settings.language);
        let Step { line, tone, .. } = &self.run.steps[self.step];
        let set = link.callback(|(key, value)| Message::Set(key, value));
        let shown = |key, value: &str| {
            self.draft.as_ref().filter(|draft| draft.0 == key).map_or(value, |draft| &draft.1).to_owned()
        };
        let experiments = lesson.experiments.iter().map(|experiment| {
            let is_current = self.settings == self.settings.preset(experiment.values);
            button(
                link,
                "",
                Some(is_current),
                Message::Try(experiment.values),
                experiment.label.of(language).into(),
            )
        });
        let inputs = self
            .settings
            .values()
            .map(|(it, value)| controls::control(it, &shown(it.key, value), language, &set));
        html! {
            <aside class="card lesson-panel">
                { self.heading("Try this", "试一试") }
                { element("div", "lesson-experiments", experiments) }
                { self.heading("Change anything", "随意调整") }
                // On a narrow screen the stage is out of sight by now, so its line is repeated here.
                <p class={classes!("lesson-echo", Ink::from(*tone).class())} aria-hidden="true">{ marked(line) }</p>
                { element("div", "lesson-controls", inputs) }
                <label class="lesson-seed">
                    <span>{ self.say("Seed of chance", "随机种子") }</span>
                    <input inputmode="numeric" value={shown("seed", &self.settings.seed.to_string())}
                        oninput={set.reform(|event: InputEvent| ("seed", value_of(&event)))} />
                </label>
                <p class="note bad" role="alert" hidden={self.error.is_none()}>{ self.error.as_deref().map(marked) }</p>
                <div class="row">
                    { button(link, "small", None, Message::Restore, self.say("Defaults", "恢复默认")) }
                    <CopyButton text={route::shareable(&self.address(Some(self.step)))}
                        label={Phrase("Copy a link to this", "复制此刻的链接").of(language)} />
                </div>
            </aside>
        }
    }

    fn closing(&self) -> Html {
        let command = |text: &String| html! { <Command text={text.clone()} /> };
        let file = self.run.file.as_ref().map(|(name, text)| {
            element("details", "", [element("summary", "", [marked(&format!("`{name}`"))]), command(text)])
        });
        let lines = self
            .run
            .steps
            .iter()
            .map(|step| element("li", Ink::from(step.tone).class(), [marked(&step.line)]));
        let digest = marked(&format!(" `{:08x}`", self.run.digest));
        let summary = element("summary", "", [self.say("Transcript of run", "完整记录，运行指纹"), digest]);
        let parts = [
            self.heading("What to remember", "要点"),
            prose(self.settings.lesson().takeaway.of(self.settings.language)),
            self.heading("The same on a real site", "在真实网站上这样做"),
            element(
                "p",
                "",
                [self.say(
                    "This command follows your settings. Put in your own addresses.",
                    "这条命令会跟随你的设置变化，换上你自己的网址即可。",
                )],
            ),
            command(&self.run.command),
            file.unwrap_or_default(),
            element("details", "lesson-transcript", [summary, element("ol", "", lines)]),
        ];
        element("section", "lesson-closing", parts)
    }
}
