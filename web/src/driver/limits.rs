//! The options that a browser cannot honour. They are refused, never dropped.

use dragline_core::ConfigError;
use dragline_core::config::{OptionSpec, Trait, without_login};
use dragline_core::feed::Job;

/// Why a browser cannot honour an option, if it cannot.
fn obstacle(option: &OptionSpec) -> Option<&'static str> {
    Some(match option.key {
        "header" | "auth" => "a browser crawl sends no headers of yours",
        "cookie" | "login" | "login_field" | "login_check" => "a browser hides cookies from scripts",
        "proxy" | "bind" | "insecure" => "a browser makes its own connections",
        "user_agent" => "a browser sends its own User-Agent",
        "referrer_policy" => "a browser crawl sends no Referer",
        "strict" | "quiet" | "verbose" => "it concerns the terminal",
        _ if option.is(Trait::Local) => "a browser has no files",
        _ => return None,
    })
}

/// Whether a crawl in a browser can honour this option.
pub fn works_in_browser(option: &OptionSpec) -> bool {
    obstacle(option).is_none()
}

/// Refuses a job that a browser would run otherwise than it says.
pub fn check_for_browser(job: &Job) -> Result<(), ConfigError> {
    for (option, values) in job.config.changed() {
        let has_login = option.value_name == "URL" && values.iter().any(|url| without_login(url) != *url);
        if let Some(why) = obstacle(option).or(has_login.then_some("a browser crawl sends no credentials")) {
            return Err(ConfigError::of(&option.name(), format!("{why}; use the dragline command")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use dragline_core::config::OPTIONS;
    use dragline_core::{Config, Mode};

    use super::*;

    #[test]
    fn no_secret_and_no_login_in_a_seed_is_accepted() {
        assert!(OPTIONS.iter().filter(|option| option.is(Trait::Secret)).all(|it| !works_in_browser(it)));
        let check = |url: &str| {
            let config = Config { url: vec![url.into()], ..Config::default() };
            check_for_browser(&Job { mode: Mode::Crawl, config, with_text: false }).map_err(|error| error.0)
        };
        assert_eq!(check("https://example.test/@me"), Ok(()));
        assert!(!check("https://me:hunter2@example.test/").unwrap_err().contains("hunter2"));
    }

    #[test]
    fn the_typescript_config_names_exactly_the_options_that_work() {
        let types = include_str!("../../api/dragline.d.ts");
        let (_, config) = types.split_once("export interface Config {").unwrap();
        let lines = config.lines().take_while(|line| *line != "}");
        let declared: Vec<String> = lines
            .filter_map(|line| line.split_once("?:"))
            .map(|(key, _)| key.trim().to_lowercase())
            .collect();
        let working = OPTIONS.iter().filter(|option| works_in_browser(option));
        assert_eq!(declared, working.map(|option| option.key.replace('_', "")).collect::<Vec<_>>());
    }
}
