//! A position of the 8-puzzle.

use std::str::FromStr;

/// The tile in each place, row by row, with 0 for the gap.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Board([u8; 9]);

impl FromStr for Board {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let tile = |symbol: char| {
            symbol
                .to_digit(9)
                .map(|digit| digit as u8)
                .ok_or(format!("{symbol:?} is not a digit from 0 to 8"))
        };
        let tiles: Vec<u8> = text.trim().chars().map(tile).collect::<Result<_, _>>()?;
        let tiles: [u8; 9] = tiles
            .try_into()
            .map_err(|tiles: Vec<_>| format!("it has {} digits, not 9", tiles.len()))?;
        match (0..9).find(|tile| !tiles.contains(tile)) {
            Some(missing) => {
                Err(format!("each digit from 0 to 8 must appear once, and {missing} is missing"))
            }
            None => Ok(Self(tiles)),
        }
    }
}

impl Board {
    fn gap(&self) -> usize {
        self.0.iter().position(|&tile| tile == 0).unwrap_or_default()
    }

    /// The boards one move away, each at a cost of 1.
    pub(crate) fn moves(&self) -> impl Iterator<Item = (Self, u32)> + use<> {
        let (board, gap) = (*self, self.gap());
        let beside = [
            (gap > 2, gap.wrapping_sub(3)),
            (gap < 6, gap + 3),
            (gap % 3 > 0, gap.wrapping_sub(1)),
            (gap % 3 < 2, gap + 1),
        ];
        beside.into_iter().filter(|&(exists, _)| exists).map(move |(_, place)| {
            let mut next = board;
            next.0.swap(gap, place);
            (next, 1)
        })
    }

    /// The tiles that are not in their place.
    pub(crate) fn misplaced(&self, goal: &Self) -> u32 {
        self.0.iter().zip(goal.0).filter(|&(&tile, wanted)| tile != 0 && tile != wanted).count()
            as u32
    }

    /// The rows and columns between each tile and its place, summed.
    pub(crate) fn manhattan(&self, goal: &Self) -> u32 {
        let mut homes = [0u32; 9];
        (0..).zip(goal.0).for_each(|(place, tile)| homes[usize::from(tile)] = place);
        let tiles = (0u32..)
            .zip(self.0)
            .filter(|&(_, tile)| tile != 0)
            .map(|(place, tile)| (place, homes[usize::from(tile)]));
        tiles
            .map(|(place, home)| (place / 3).abs_diff(home / 3) + (place % 3).abs_diff(home % 3))
            .sum()
    }

    /// The move that leads to `next`, such as "5 up".
    pub(crate) fn describe_move(&self, next: &Self) -> String {
        let way = match self.gap() as i32 - next.gap() as i32 {
            -3 => "up",
            3 => "down",
            -1 => "left",
            _ => "right",
        };
        format!("{} {way}", self.0[next.gap()])
    }
}
