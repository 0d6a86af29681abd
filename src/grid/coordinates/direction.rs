//! The eight directions of the lattice, and sets of them.

use bevy::math::IVec2;

/// One of eight lattice directions: east, north, west and south, then the diagonal that follows
/// each of those anticlockwise.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Direction(u8);

const OFFSETS: [IVec2; 8] = [
    IVec2::new(1, 0),
    IVec2::new(0, 1),
    IVec2::new(-1, 0),
    IVec2::new(0, -1),
    IVec2::new(1, 1),
    IVec2::new(-1, 1),
    IVec2::new(-1, -1),
    IVec2::new(1, -1),
];

impl Direction {
    #[inline]
    pub(crate) const fn from_index(index: usize) -> Self {
        Self(index as u8 & 7)
    }

    /// The direction of a single step by `offset`, if it is one.
    pub(crate) fn of(offset: IVec2) -> Option<Self> {
        OFFSETS.iter().position(|&known| known == offset).map(Self::from_index)
    }

    #[inline]
    pub(crate) const fn index(self) -> usize {
        (self.0 & 7) as usize
    }

    #[inline]
    pub(crate) const fn offset(self) -> IVec2 {
        OFFSETS[self.index()]
    }

    #[inline]
    pub(crate) const fn is_diagonal(self) -> bool {
        self.0 >= 4
    }

    #[inline]
    pub(crate) const fn opposite(self) -> Self {
        Self(self.0 ^ 2)
    }

    /// For a straight direction, each side with the diagonal that leans forwards to that side.
    #[inline]
    pub(crate) const fn turns(self) -> [(Self, Self); 2] {
        let left = (self.0 + 1) & 3;
        let right = (self.0 + 3) & 3;
        [(Self(left), Self(self.0 + 4)), (Self(right), Self(right + 4))]
    }
}

/// A set of directions, which iterates over its members.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Directions(pub(crate) u8);

impl Directions {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self(0xff);
    pub(crate) const STRAIGHT: Self = Self(0x0f);
    /// The straight four, north-west and south-east: the neighbours of an axial hex.
    pub(super) const HEX: Self = Self(0xaf);

    #[inline]
    pub(crate) const fn has(self, direction: Direction) -> bool {
        self.0 >> direction.index() & 1 != 0
    }

    #[inline]
    pub(crate) const fn with(self, direction: Direction) -> Self {
        Self(self.0 | 1 << direction.index())
    }

    #[inline]
    pub(crate) const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline]
    pub(crate) const fn without(self, direction: Direction) -> Self {
        self.except(Self::NONE.with(direction))
    }

    #[inline]
    pub(crate) const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub(crate) const fn except(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The members that `keep` accepts.
    #[inline]
    pub(crate) fn only(self, mut keep: impl FnMut(Direction) -> bool) -> Self {
        self.filter(|&direction| keep(direction)).fold(Self::NONE, Self::with)
    }
}

impl Iterator for Directions {
    type Item = Direction;

    #[inline]
    fn next(&mut self) -> Option<Direction> {
        (self.0 != 0).then(|| {
            let lowest = Direction(self.0.trailing_zeros() as u8);
            self.0 &= self.0 - 1;
            lowest
        })
    }
}
