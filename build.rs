//! Says which Bevy the source is built for, and turns the manual into modules for rustdoc.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};

fn main() -> Result<(), Box<dyn Error>> {
    let mut root = Path::new(".");
    if env!("CARGO_PKG_NAME") == "bevy_navgrid_0_20" {
        root = Path::new("..");
        // Not a feature, since it would not be additive.
        println!("cargo::rustc-cfg=bevy_0_20");
    }
    // Not `docs`, or each edit of a page would build the library again.
    println!("cargo::rerun-if-changed={}", root.join("build.rs").display());
    let docs = &root.join("docs");
    fs::write(Path::new(&env::var("OUT_DIR")?).join("manual.rs"), manual(docs)?)?;
    Ok(())
}

/// One module for each page. A game that vendors the source without `docs` gets none.
fn manual(docs: &Path) -> Result<String, Box<dyn Error>> {
    let mut modules = String::new();
    for entry in fs::read_dir(docs).into_iter().flatten() {
        let file = entry?.path();
        let name = file.file_name().and_then(|name| name.to_str());
        let Some(page) = name.and_then(|name| name.strip_suffix(".md")) else { continue };
        let text = with_rustdoc_links(&fs::read_to_string(&file)?, docs)?;
        writeln!(modules, "pub mod {} {{ #![doc = {text:?}] }}", module_name(page))?;
    }
    Ok(modules)
}

fn module_name(page: &str) -> String {
    let prefix = if page.starts_with(|first: char| first.is_ascii_digit()) { "in_" } else { "" };
    format!("{prefix}{}", page.replace('-', "_"))
}

/// Points links at the other pages' modules, and embeds pictures, since rustdoc copies no files.
fn with_rustdoc_links(page: &str, docs: &Path) -> Result<String, Box<dyn Error>> {
    let mut parts = page.split("](");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (target, rest) = part.split_at(part.find(')').unwrap_or(0));
        let target = if target.ends_with(".png") {
            format!(
                "data:image/png;base64,{}",
                BASE64_STANDARD.encode(fs::read(docs.join(target))?)
            )
        } else if let Some((page, anchor)) = target.split_once(".md") {
            format!("../{}/index.html{anchor}", module_name(page))
        } else {
            target.to_owned()
        };
        write!(text, "]({target}{rest}")?;
    }
    Ok(text)
}
