//! `dragline demo`: a lesson, narrated in the terminal.

use std::io::{self, IsTerminal, Write};

use clap::builder::styling::{AnsiColor, Style};
use dragline::Error;
use dragline::core::lessons::{LESSONS, Language, Lesson, Phrase, Playthrough, Settings, Tone};

use crate::terminal::{print, printable};

#[derive(clap::Args)]
pub struct Args {
    /// The lesson. Without one, list them.
    name: Option<String>,
    /// The seed of all chance. The same seed gives the same run, here and in the web app.
    #[arg(long, value_name = "N", default_value_t = 1, requires = "name")]
    seed: u32,
    /// The language, instead of the locale's.
    #[arg(long, value_parser = ["en", "zh"], ignore_case = true)]
    lang: Option<String>,
    /// Change one of the lesson's controls, which are listed after its run.
    #[arg(long, value_name = "CONTROL=VALUE", requires = "name")]
    set: Vec<String>,
}

pub fn run(args: &Args) -> Result<(), Error> {
    let locale =
        || ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().flat_map(std::env::var).find(|tag| !tag.is_empty());
    let is_chinese =
        args.lang.clone().or_else(locale).is_some_and(|tag| tag.to_lowercase().starts_with("zh"));
    let language = if is_chinese { Language::Chinese } else { Language::English };
    let Some(name) = &args.name else { return print(|out| list(out, language)) };

    let mut settings = Settings::new(Lesson::find(name)?, language);
    settings.seed = args.seed;
    for pair in &args.set {
        let split = pair.split_once('=');
        let (key, value) =
            split.ok_or_else(|| Error::Usage(format!("--set: `{pair}` is not CONTROL=VALUE")))?;
        settings.set(key, value)?;
    }
    let run = settings.play()?;
    print(|out| narrate(out, &settings, &run).and_then(|()| suggest(out, &settings)))
}

fn list(out: &mut dyn Write, language: Language) -> io::Result<()> {
    for lesson in LESSONS {
        writeln!(out, "{:<12}{}", lesson.name, lesson.title.of(language))?;
    }
    writeln!(out, "\n{}dragline demo frontier", Phrase("Run one: ", "运行其中一课：").of(language))
}

/// This style on a terminal that takes colours, and none elsewhere.
fn styled(style: Style) -> Style {
    let is_wanted = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
    if is_wanted { style } else { Style::new() }
}

fn heading(out: &mut dyn Write, text: &str) -> io::Result<()> {
    let bold = styled(Style::new().bold());
    writeln!(out, "{bold}{text}{bold:#}")
}

fn narrate(out: &mut dyn Write, settings: &Settings, run: &Playthrough) -> io::Result<()> {
    let (lesson, language) = (settings.lesson(), settings.language);
    heading(out, lesson.title.of(language))?;
    writeln!(out, "\n{}\n", lesson.intro.of(language).replace('\n', "\n\n"))?;
    for (number, step) in run.steps.iter().enumerate() {
        let (mark, style) = match step.tone {
            Tone::Plain => (' ', Style::new()),
            Tone::Good => ('+', AnsiColor::Green.on_default()),
            Tone::Warning => ('~', AnsiColor::Yellow.on_default()),
            Tone::Bad => ('!', AnsiColor::Red.on_default()),
        };
        let style = styled(style);
        writeln!(out, "{number:>4} {style}{mark} {}{style:#}", step.line)?;
    }
    writeln!(out, "\n{} {:08x}", Phrase("Run", "运行指纹").of(language), run.digest)?;
    writeln!(out, "\n{}\n", lesson.takeaway.of(language))?;
    heading(
        out,
        Phrase(
            "The same on a real site, with your own addresses",
            "换上你自己的网址，就能在真实网站上这样做",
        )
        .of(language),
    )?;
    writeln!(out, "  {}", printable(&run.command))?;
    if let Some((name, text)) = &run.file {
        writeln!(out, "  # {name}:")?;
        text.lines().try_for_each(|line| writeln!(out, "  #   {}", printable(line)))?;
    }
    writeln!(out)
}

fn suggest(out: &mut dyn Write, settings: &Settings) -> io::Result<()> {
    let (lesson, language) = (settings.lesson(), settings.language);
    let command = |values: &[(&str, &str)]| {
        let flags: String = values.iter().map(|(key, value)| format!(" --set {key}={value}")).collect();
        format!("dragline demo {}{flags}", lesson.name)
    };
    heading(out, Phrase("Predict, then run", "先预测，再运行").of(language))?;
    writeln!(out, "  {}\n    {}\n", lesson.quiz.question.of(language), command(lesson.quiz.values))?;
    heading(out, Phrase("Try this", "试一试").of(language))?;
    for experiment in lesson.experiments {
        writeln!(out, "  {}\n    {}", experiment.label.of(language), command(experiment.values))?;
    }
    writeln!(out)?;
    heading(out, Phrase("Controls for --set", "--set 可用的设置").of(language))?;
    for control in lesson.controls {
        writeln!(out, "  {:<13}{} [{}]", control.key, control.label.of(language), control.limits(language))?;
    }
    Ok(())
}
