//! Reads benchmark maps and their queries, in two formats that are told apart by content.
//!
//! | Format | Map | Queries |
//! |---|---|---|
//! | Moving AI | `.map`: a header, then rows in which `.GS` are open and `@OTW` solid | `.scen`: `version 1`, then bucket, map, width, height, start, goal and length |
//! | Terrain | `.txt`: rows in which `#` is solid and a digit is a cost | `.tsv`: the columns `rule`, `start_x`, `start_y`, `goal_x`, `goal_y` and `cost` |
//!
//! Coordinates are the file's own: y = 0 is the first row. Only `std` is used, so that tests and
//! benchmarks can include this file with `#[path]`.

#![allow(dead_code, reason = "each program that includes this file uses a part")]

use std::{error::Error, fmt, fs::File, io::Read, path::Path};

/// The largest map, by area.
pub(crate) const MAX_CELLS: u64 = 4096 * 4096;

/// Holds the largest map even as one column with CRLF line ends.
const MAX_FILE_BYTES: u64 = 4 * MAX_CELLS;

/// The columns that a terrain query needs, in their usual order.
const COLUMNS: [&str; 5] = ["rule", "start_x", "start_y", "goal_x", "goal_y"];

/// A rectangle of cells, each solid or with a cost.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Map {
    pub(crate) width: u32,
    pub(crate) height: u32,
    /// Row by row, with `None` for a solid cell.
    cells: Vec<Option<u8>>,
}

impl Map {
    /// The cost of entering a cell, or `None` if it is solid or outside the map.
    pub(crate) fn cost(&self, x: u32, y: u32) -> Option<f32> {
        if x >= self.width || y >= self.height {
            return None;
        }
        self.cells[(y * self.width + x) as usize].map(f32::from)
    }

    /// Every cell as `(x, y, cost)`, row by row.
    pub(crate) fn cells(&self) -> impl Iterator<Item = (u32, u32, Option<f32>)> {
        (0..self.height).flat_map(move |y| (0..self.width).map(move |x| (x, y, self.cost(x, y))))
    }
}

/// The steps that a query may take.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Rule {
    /// No diagonals.
    Four,
    /// A diagonal needs both cells beside it open. Every Moving AI query has this rule.
    Eight,
    /// A diagonal needs one cell beside it open.
    EightCut,
    /// A diagonal needs only its destination open.
    EightSqueeze,
    /// Six neighbours, with (x, y) as axial coordinates.
    Hex,
}

impl Rule {
    pub(crate) const ALL: [Self; 5] =
        [Self::Four, Self::Eight, Self::EightCut, Self::EightSqueeze, Self::Hex];

    /// The rule as a file spells it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Four => "four",
            Self::Eight => "eight",
            Self::EightCut => "eight-cut",
            Self::EightSqueeze => "eight-squeeze",
            Self::Hex => "hex",
        }
    }

    fn parse(text: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|rule| rule.name().eq_ignore_ascii_case(text)).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            format!("{} is not one of the rules {names}", quote(text))
        })
    }
}

/// The reference answer to a query.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Answer {
    Cost(f64),
    Unreachable,
}

impl Answer {
    fn parse(text: &str) -> Option<Self> {
        if text.eq_ignore_ascii_case("unreachable") {
            return Some(Self::Unreachable);
        }
        text.parse().ok().map(Self::Cost)
    }
}

/// A route to find. Both ends are `(x, y)` and lie inside the map, though they may be solid.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Query {
    pub(crate) rule: Rule,
    pub(crate) start: (u32, u32),
    pub(crate) goal: (u32, u32),
    /// `None` if the file gives no readable answer.
    pub(crate) answer: Option<Answer>,
}

/// Why a file was refused: its name, the line if one is to blame, and the cause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct FileError(String);

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Error for FileError {}

/// Reads a map in either format.
pub(crate) fn read_map(path: impl AsRef<Path>) -> Result<Map, FileError> {
    read(path.as_ref(), |lines| {
        // No terrain row starts with a letter.
        if lines[0].text.starts_with(char::is_alphabetic) {
            moving_ai_map(lines)
        } else {
            terrain_map(lines)
        }
    })
}

/// Reads the queries on `map` in either format, in the order of the file.
pub(crate) fn read_queries(path: impl AsRef<Path>, map: &Map) -> Result<Vec<Query>, FileError> {
    read(path.as_ref(), |lines| {
        if lines[0].text.to_ascii_lowercase().starts_with("version") {
            each_query(&lines[1..], |fields| moving_ai_query(fields, map))
        } else {
            terrain_queries(lines, map)
        }
    })
}

/// A trimmed line that is not blank.
struct Line<'a> {
    number: usize,
    text: &'a str,
    /// Keeps the tab after a first field that is empty.
    untrimmed: &'a str,
}

impl Line<'_> {
    fn blame(&self, cause: impl fmt::Display) -> String {
        format!("line {}: {cause}", self.number)
    }

    /// Splits at tabs, or at what a spreadsheet or an editor put in their place.
    fn fields(&self) -> Vec<&str> {
        match ['\t', ';', ','].into_iter().find(|&c| self.text.contains(c)) {
            Some(separator) => {
                let fields = self.untrimmed.trim_end().split(separator);
                fields.map(|field| field.trim().trim_matches('"')).collect()
            }
            None => self.text.split_whitespace().collect(),
        }
    }
}

/// Hands `parse` the lines of a file, of which there is at least one.
fn read<T>(path: &Path, parse: impl FnOnce(&[Line]) -> Result<T, String>) -> Result<T, FileError> {
    let refuse = |cause: String| FileError(format!("{}: {cause}", path.display()));
    let mut text = String::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text))
        .map_err(|error| refuse(error.to_string()))?;
    if text.len() as u64 > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(refuse(format!("the file is larger than {limit} MiB")));
    }
    let lines: Vec<_> = text
        .trim_start_matches('\u{feff}')
        .lines()
        .flat_map(|line| line.trim_end_matches('\r').split('\r'))
        .zip(1..)
        .map(|(untrimmed, number)| Line { number, text: untrimmed.trim(), untrimmed })
        .filter(|line| !line.text.is_empty())
        .collect();
    if lines.is_empty() {
        return Err(refuse("the file is empty".into()));
    }
    parse(&lines).map_err(refuse)
}

fn moving_ai_map(lines: &[Line]) -> Result<Map, String> {
    let (mut width, mut height) = (None, None);
    for (index, line) in lines.iter().enumerate() {
        let blame = |cause| line.blame(cause);
        let text = line.text.to_ascii_lowercase();
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["type", "octile"] => {}
            ["width", value] => width = Some(whole_number("width", value).map_err(blame)?),
            ["height", value] => height = Some(whole_number("height", value).map_err(blame)?),
            ["map"] => {
                let (width, height) = width
                    .zip(height)
                    .ok_or_else(|| line.blame("the header lacks a width or a height"))?;
                check_size(width.into(), height.into()).map_err(blame)?;
                return moving_ai_rows(&lines[index + 1..], width, height, line);
            }
            _ => {
                return Err(line.blame(format!(
                    "expected `type octile`, `height N`, `width N` or `map`, but found {}",
                    quote(line.text)
                )));
            }
        }
    }
    Err(lines[lines.len() - 1].blame("the file ends before the line `map`"))
}

fn moving_ai_rows(rows: &[Line], width: u32, height: u32, header: &Line) -> Result<Map, String> {
    let map = map_of_rows(rows, width, |symbol| match symbol.to_ascii_uppercase() {
        '.' | 'G' | 'S' => Ok(Some(1)),
        '@' | 'O' | 'T' | 'W' => Ok(None),
        _ => Err("one of `.GS` (open) or `@OTW` (solid)"),
    })?;
    if map.height != height {
        let line = rows.get(height as usize).or(rows.last()).unwrap_or(header);
        return Err(line.blame(format!(
            "the header gives a height of {height}, but the map has {} rows",
            map.height
        )));
    }
    Ok(map)
}

fn terrain_map(rows: &[Line]) -> Result<Map, String> {
    let width = rows[0].text.chars().count();
    check_size(width as u64, rows.len() as u64)?;
    map_of_rows(rows, width as u32, |symbol| match symbol {
        '#' => Ok(None),
        '1'..='9' => Ok(Some(symbol as u8 - b'0')),
        _ => Err("`#` (solid) or a cost from 1 to 9"),
    })
}

fn check_size(width: u64, height: u64) -> Result<(), String> {
    match width * height {
        0 => Err(format!("a map of {width} x {height} has no cells")),
        1..=MAX_CELLS => Ok(()),
        _ => Err(format!(
            "a map of {width} x {height} is past the limit of {MAX_CELLS} cells (4096 x 4096)"
        )),
    }
}

/// `legend` turns a symbol into a cell, or says which symbols it knows.
fn map_of_rows(
    rows: &[Line],
    width: u32,
    legend: impl Fn(char) -> Result<Option<u8>, &'static str>,
) -> Result<Map, String> {
    let mut cells = Vec::new();
    for row in rows {
        let before = cells.len();
        for (symbol, column) in row.text.chars().zip(1..) {
            cells.push(legend(symbol).map_err(|known| {
                row.blame(format!("{symbol:?} in column {column} is not {known}"))
            })?);
        }
        let length = cells.len() - before;
        if length != width as usize {
            return Err(
                row.blame(format!("the row has {length} cells, but the map is {width} wide"))
            );
        }
    }
    let height = rows.len() as u32;
    Ok(Map { width, height, cells })
}

fn each_query(
    lines: &[Line],
    parse: impl Fn(&[&str]) -> Result<Query, String>,
) -> Result<Vec<Query>, String> {
    lines
        .iter()
        .map(|line| (line, line.fields()))
        // A spreadsheet saves an empty row as bare separators.
        .filter(|(_, fields)| fields.iter().any(|field| !field.is_empty()))
        .map(|(line, fields)| parse(&fields).map_err(|cause| line.blame(cause)))
        .collect()
}

fn moving_ai_query(fields: &[&str], map: &Map) -> Result<Query, String> {
    if !(8..=9).contains(&fields.len()) {
        return Err(format!(
            "expected bucket, map, width, height, start x, start y, goal x, goal y and length, \
             but found {} fields",
            fields.len()
        ));
    }
    let width = whole_number("width", fields[2])?;
    let height = whole_number("height", fields[3])?;
    if (width, height) != (map.width, map.height) {
        return Err(format!(
            "the query is for a map of {width} x {height}, but the map is {} x {}",
            map.width, map.height
        ));
    }
    Ok(Query {
        rule: Rule::Eight,
        start: cell("start", fields[4], fields[5], map)?,
        goal: cell("goal", fields[6], fields[7], map)?,
        answer: fields.get(8).copied().and_then(Answer::parse),
    })
}

fn terrain_queries(lines: &[Line], map: &Map) -> Result<Vec<Query>, String> {
    let first = lines[0].fields();
    let has_header = Rule::parse(first[0]).is_err();
    let (header, rows) =
        if has_header { (first, &lines[1..]) } else { ([&COLUMNS[..], &["cost"]].concat(), lines) };
    let column = |name: &str| {
        header.iter().position(|title| title.replace([' ', '-'], "_").eq_ignore_ascii_case(name))
    };
    if let Some(missing) = COLUMNS.into_iter().find(|name| column(name).is_none()) {
        return Err(lines[0].blame(format!(
            "expected `version 1` or a header of {}, but found no `{missing}` in {}",
            COLUMNS.join(", "),
            quote(lines[0].text)
        )));
    }
    each_query(rows, |fields| {
        let optional = |name| fields.get(column(name)?).copied().filter(|field| !field.is_empty());
        let field = |name| optional(name).ok_or_else(|| format!("`{name}` is missing"));
        Ok(Query {
            rule: Rule::parse(field("rule")?)?,
            start: cell("start", field("start_x")?, field("start_y")?, map)?,
            goal: cell("goal", field("goal_x")?, field("goal_y")?, map)?,
            answer: optional("cost").and_then(Answer::parse),
        })
    })
}

fn cell(name: &str, x: &str, y: &str, map: &Map) -> Result<(u32, u32), String> {
    let x = whole_number(format_args!("{name} x"), x)?;
    let y = whole_number(format_args!("{name} y"), y)?;
    if x >= map.width || y >= map.height {
        return Err(format!(
            "the {name} ({x}, {y}) is outside the map of {} x {}",
            map.width, map.height
        ));
    }
    Ok((x, y))
}

fn whole_number(name: impl fmt::Display, text: &str) -> Result<u32, String> {
    // A spreadsheet or a data frame may save 64 as 64.0.
    let whole = text.strip_suffix(".0").unwrap_or(text);
    whole.parse().map_err(|_| {
        let text = quote(text);
        format!("the {name} {text} is not a whole number from 0 to {MAX_CELLS}")
    })
}

/// Quotes text for a message, cut short because a wrong file can be one long line.
fn quote(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
