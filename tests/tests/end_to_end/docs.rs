//! The docs and examples say what the product does.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use dragline::core::config::{Arity, OPTIONS};
use dragline::core::scope::PassedOver;
use dragline::{Config, Reason};
use dragline_tests::{Finished, Workspace, binary};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn read(path: &str) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let deeper = |path: PathBuf| if path.is_dir() { files(&path, extension) } else { vec![path] };
    entries.flat_map(deeper).filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// Writes each `toml` block to the file that its first line names, and runs each command of a `console` block.
fn run_page(path: &str) {
    let (page, space) = (read(path).replace("\\\n", ""), Workspace::default());
    let search_path = format!("{}:{}", binary().parent().unwrap().display(), std::env::var("PATH").unwrap());
    let blocks: Vec<_> =
        page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')).collect();
    assert!(blocks.iter().any(|(kind, _)| *kind == "console"), "{path} has no commands");
    for (kind, block) in blocks {
        if kind == "toml" {
            space.write(block.lines().next().unwrap().trim_start_matches("# "), block);
        }
        for step in format!("\n{block}").split("\n$ ").skip(1).filter(|_| kind == "console") {
            let mut lines = step.lines();
            let mut shell = Command::new("sh");
            shell
                .args(["-c", lines.next().unwrap()])
                .env_clear()
                .env("PATH", &search_path)
                .current_dir(space.path(""));
            let run = Finished::from(shell.output().unwrap()).exits(0);
            for line in lines {
                assert!(
                    run.stdout.contains(line) || run.stderr.contains(line),
                    "`{line}` after {step}, in {run:#?}"
                );
            }
        }
    }
}

#[test]
fn the_cookbooks_commands_give_what_it_shows() {
    run_page("docs/cookbook.md");
}

#[test]
fn the_crawling_pages_commands_give_what_it_shows() {
    run_page("docs/crawling.md");
}

#[test]
fn the_readmes_first_command_crawls_the_demo_site() {
    let (readme, space) = (read("README.md"), Workspace::default());
    let command = readme.lines().find_map(|line| line.strip_prefix("cargo run --release -- ")).unwrap();
    let args: Vec<&str> = command.split('#').next().unwrap().split_whitespace().collect();
    assert!(space.run(&args).exits(0).stderr.contains("90  ok"));
}

#[test]
fn the_reference_agrees_with_help() {
    let space = Workspace::default();
    let [overview, help] =
        [&["--help"][..], &["crawl", "--help"]].map(|args| space.run(args).exits(0).stdout);
    let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut page = "# Commands and options\n\n`dragline COMMAND --help` gives each command's flags, `dragline man` the manual \
                    page, and `dragline completions SHELL`\ncompletions.\n\n| command | job |\n| --- | --- |\n"
        .to_owned();
    for line in overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.starts_with("  help"))
    {
        let (name, job) = line.trim().split_once(' ').unwrap();
        page += &format!("| `{name}` | {} |\n", job.trim());
    }
    page += "\nThe options below are those of `crawl` and `fetch`, and the keys of a `--job` file. `--demo` aims them at the \
             [demo site](demo-site.md).\nDurations read `250ms`, `1.5s` or `2m`, and sizes `64KiB` or `10MB`. An option \
             marked … may be repeated.\n";
    for group in OPTIONS.chunk_by(|one, other| one.group == other.group) {
        page += &format!("\n## {}\n\n| option | default | meaning |\n| --- | --- | --- |\n", group[0].group);
        for option in group {
            assert!(squeeze(&help).contains(option.help), "{} is not in --help", option.key);
            let value = if (1..5).contains(&option.choices.len()) {
                option.choices.join("\\|")
            } else {
                option.value_name.to_owned()
            };
            let flag = if option.key == "url" { value } else { format!("--{} {value}", option.name()) };
            let default = option.values(&Config::default()).pop().filter(|_| option.arity == Arity::One);
            let (more, default) = (
                if option.arity == Arity::Many { " …" } else { "" },
                default.map(|text| format!("`{text}`")),
            );
            page +=
                &format!("| `{}`{more} | {} | {} |\n", flag.trim(), default.unwrap_or_default(), option.help);
        }
    }
    let flags = help.lines().filter(|line| line.starts_with("      --") || line.starts_with("  -"));
    for flag in flags.filter_map(|line| line.split_whitespace().find(|word| word.starts_with("--"))) {
        assert!(page.contains(flag), "{flag} is not in the reference");
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(root().join("docs/options.md"), &page).unwrap();
    }
    assert!(read("docs/options.md") == page, "docs/options.md is out of date; UPDATE_DOCS=1 rewrites it");
}

#[test]
fn every_reason_is_explained() {
    let reasons = Reason::ALL.iter().map(|reason| ("docs/records.md", reason.as_str()));
    for (page, name) in reasons.chain(PassedOver::ALL.iter().map(|why| ("docs/crawling.md", why.as_str()))) {
        assert!(read(page).contains(&format!("`{name}`")), "{name} is not in {page}");
    }
}

#[test]
fn each_row_for_python_users_names_a_test() {
    let sources = ["core", "tests/tests"].iter().flat_map(|folder| files(&root().join(folder), "rs"));
    let code: String = sources.map(|path| fs::read_to_string(path).unwrap()).collect();
    for row in read("docs/from-python.md").lines().filter(|line| line.starts_with('|')).skip(2) {
        assert!(code.contains(&format!("fn {}()", row.rsplit('`').nth(1).unwrap())), "{row}");
    }
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() {
    let (readme, pages) = (read("README.md"), files(&root().join("docs"), "md"));
    for page in &pages {
        assert!(
            readme.contains(&format!("(docs/{})", page.file_name().unwrap().display())),
            "{page:?} is not listed"
        );
    }
    for page in pages.into_iter().chain([root().join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for target in prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(
                target.contains("://") || page.parent().unwrap().join(target).exists(),
                "{target} in {page:?}"
            );
        }
    }
}

#[test]
fn the_examples_run() {
    let expected = [
        ("titles", "/downloads/night.wav skipped"),
        ("handler", "the site saw Some(\"audit\")\nrefused: "),
        ("sessions", "red is visitor 1\nblue is visitor 2\nred is visitor 1\nblue is visitor 2"),
        ("form", "q=%E7%BB%BF%E8%8C%B6\nthe site got q=%C2%CC%B2%E8"),
        ("errors", "/price-list answered 404"),
        ("articles", "articles/5.txt: "),
    ];
    assert_eq!(expected.len(), files(&root().join("native/examples"), "rs").len());
    for (name, part) in expected {
        let space = Workspace::default();
        let example = Command::new(binary().with_file_name("examples").join(name))
            .env_clear()
            .current_dir(space.path(""))
            .output();
        let run = Finished::from(example.unwrap()).exits(0);
        assert!(run.stdout.contains(part), "{name}: {run:#?}");
    }
}
