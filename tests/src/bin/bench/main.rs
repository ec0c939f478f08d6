//! The benchmarks behind `docs/performance.md`. `scripts/bench` builds and runs this.
//!
//! Each argument names a group (`crawls`, `jobs`, `features`, `scale`) or, as `group:row`, one of its rows.

mod clients;
mod crawls;
mod features;
mod measure;
mod nginx;
mod scale;
mod synthetic;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Whether a row, by its name, is to be run.
type Filter<'a> = &'a dyn Fn(&str) -> bool;

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match &Vec::from_iter(args.iter().map(String::as_str))[..] {
        ["--library", job] => return clients::library(job),
        ["--floor", list, root] => return clients::floor(list, root),
        _ => {}
    }
    rlimit::increase_nofile_limit(1 << 16).unwrap();
    let groups = [
        ("crawls", crawls::crawls as fn(Filter)),
        ("jobs", crawls::jobs),
        ("features", features::run),
        ("scale", scale::run),
    ];
    let chosen: Vec<(&str, &str)> = args.iter().map(|arg| arg.split_once(':').unwrap_or((arg, ""))).collect();
    assert!(chosen.iter().all(|(name, _)| groups.iter().any(|(group, _)| group == name)), "no such group");
    for (group, run) in groups {
        let rows: Vec<&str> = chosen.iter().filter(|(name, _)| *name == group).map(|(_, row)| *row).collect();
        if chosen.is_empty() || !rows.is_empty() {
            println!("\n## {group}\n");
            run(&|row| rows.is_empty() || rows.iter().any(|part| row.contains(part)));
        }
    }
}
