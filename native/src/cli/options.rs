//! The flags of `crawl` and `fetch`, made from core's table of options.

use std::path::PathBuf;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use dragline::core::config::{Arity, OPTIONS, OptionSpec};
use dragline::{Config, Error};

pub const CRAWL_EXAMPLES: &str = "\
Examples:
  dragline crawl example.org --depth 2 -o pages.jsonl
  dragline crawl example.org/docs/ --scope path --markdown-dir docs
  dragline crawl example.org --check external,assets,fragments -o pages.jsonl
  dragline crawl shop.example --each css:.item --field name=css:h2 --next css:a.next --items rows.csv";

pub const FETCH_EXAMPLES: &str = "\
Examples:
  dragline fetch --urls list.csv --keep-columns --ordered -o titles.csv
  dragline fetch --sitemap example.org --field 'heading=css:h1' -o pages.csv
  dragline fetch 'example.org/item/{1..}' --save items";

/// A job as the command line gives it.
pub struct Job {
    file: Option<PathBuf>,
    /// Whether the seeds are paths on the built-in demo site.
    pub is_demo: bool,
    flags: Vec<(&'static OptionSpec, Vec<String>)>,
}

impl Job {
    /// The job file's settings, with the flags over them.
    pub fn config(&self) -> Result<Config, Error> {
        let mut config = self.file.as_ref().map_or_else(|| Ok(Config::default()), dragline::read_job)?;
        for (option, values) in &self.flags {
            config.set(option.key, values)?;
        }
        Ok(config)
    }
}

/// Takes any text, so that core judges it, and offers the choices to help and completions.
#[derive(Clone)]
struct Choices(&'static [&'static str]);

impl TypedValueParser for Choices {
    type Value = String;

    fn parse_ref(
        &self,
        command: &Command,
        arg: Option<&Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<String, clap::Error> {
        clap::builder::StringValueParser::new().parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        (!self.0.is_empty()).then(|| Box::new(self.0.iter().map(PossibleValue::new)) as _)
    }
}

fn flag(option: &'static OptionSpec, defaults: &Config) -> Arg {
    let arg = Arg::new(option.key).help_heading(option.group).value_parser(Choices(option.choices));
    let arg = match (option.arity, option.values(defaults).first()) {
        (Arity::One, Some(default)) => arg.help(format!("{} [default: {default}]", option.help)),
        _ => arg.help(option.help),
    };
    let arg = match option.key {
        "url" => return arg.value_name(option.value_name).action(ArgAction::Append),
        "output" => arg.short('o'),
        "header" => arg.short('H'),
        "quiet" => arg.short('q'),
        "verbose" => arg.short('v'),
        _ => arg,
    };
    let hint = match option.value_name {
        "FILE" => ValueHint::FilePath,
        "DIR" => ValueHint::DirPath,
        _ => ValueHint::Other,
    };
    let arg = arg.long(option.name());
    let valued = |arg: Arg| arg.value_name(option.value_name).value_hint(hint).allow_negative_numbers(true);
    match option.arity {
        Arity::Switch => arg.num_args(0).default_missing_value("true"),
        Arity::One => valued(arg),
        Arity::Many => valued(arg).action(ArgAction::Append),
    }
}

impl clap::Args for Job {
    fn augment_args(command: Command) -> Command {
        // Only the command that runs needs its flags built.
        command.defer(|command| {
            let file =
                Arg::new("job").long("job").value_name("FILE").value_parser(clap::value_parser!(PathBuf));
            let demo = Arg::new("demo").long("demo").action(ArgAction::SetTrue);
            let defaults = Config::default();
            command
                .args_override_self(true)
                .arg(file.help("Read options from a TOML file, whose keys are the flags' names. Flags win."))
                .arg(demo.help("Use the built-in demo site. A seed such as /shop is a path on it."))
                .args(OPTIONS.iter().map(|option| flag(option, &defaults)))
        })
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Job {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |option: &'static OptionSpec| {
            // clap gives an absent switch a default, which must not win over the job file.
            let is_given = matches.value_source(option.key) == Some(ValueSource::CommandLine);
            Some((option, matches.get_many(option.key).filter(|_| is_given)?.cloned().collect()))
        };
        let flags = OPTIONS.iter().filter_map(given).collect();
        Ok(Self { file: matches.get_one("job").cloned(), is_demo: matches.get_flag("demo"), flags })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|job| *self = job)
    }
}
