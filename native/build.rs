//! Lists the files of the web app in `app/`, if `scripts/web` has put it there, for `serve` to embed.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=app");
    let folder = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let (app, mut list) = (folder("CARGO_MANIFEST_DIR").join("app"), String::new());
    if app.is_dir() {
        add_files(&app, "", &mut list)?;
    }
    fs::write(folder("OUT_DIR").join("app.rs"), format!("&[{list}]"))
}

fn add_files(folder: &Path, prefix: &str, list: &mut String) -> io::Result<()> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    paths.sort();
    for path in paths {
        let name = format!("{prefix}/{}", path.file_name().unwrap_or_default().display());
        if path.is_dir() {
            add_files(&path, &name, list)?;
        } else if !name.contains("/.") {
            writeln!(list, "({name:?}, include_bytes!({path:?})),").expect("writing to memory cannot fail");
        }
    }
    Ok(())
}
