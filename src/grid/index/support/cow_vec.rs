//! A vector whose clones share their chunks until they are written.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

/// The bytes of a chunk's pointer and counts. It is the same on every target, as is what is decided by it.
const CHUNK_OVERHEAD: usize = 32;

/// A repair clones an index and changes a little of it, while searches still read the original. With this, it
/// copies only the chunks of `N` items that it writes.
#[derive(Clone)]
pub(crate) struct CowVec<T, const N: usize> {
    chunks: Vec<Arc<[T; N]>>,
    len: usize,
}

impl<T: Clone, const N: usize> CowVec<T, N> {
    /// `len` copies of `value`, which take the memory of one chunk until they are written.
    pub(crate) fn filled(value: T, len: usize) -> Self {
        let shared = Arc::new(std::array::repeat(value));
        Self { chunks: vec![shared; len.div_ceil(N)], len }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn push(&mut self, value: T) {
        if self.len.is_multiple_of(N) {
            self.chunks.push(Arc::new(std::array::repeat(value)));
        } else {
            let end = self.len;
            self[end] = value;
        }
        self.len += 1;
    }

    /// The bytes that it takes once every chunk has been written.
    pub(crate) fn bytes(&self) -> usize {
        self.chunks.len() * (size_of::<[T; N]>() + CHUNK_OVERHEAD)
    }
}

impl<T: Clone + PartialEq, const N: usize> CowVec<T, N> {
    /// Writes an item only if it differs, so that its chunk may stay shared. Returns whether it did.
    #[inline]
    pub(crate) fn replace_if_different(&mut self, index: usize, value: T) -> bool {
        let differs = self[index] != value;
        if differs {
            self[index] = value;
        }
        differs
    }
}

impl<T, const N: usize> Index<usize> for CowVec<T, N> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        &self.chunks[index / N][index % N]
    }
}

impl<T: Clone, const N: usize> IndexMut<usize> for CowVec<T, N> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut Arc::make_mut(&mut self.chunks[index / N])[index % N]
    }
}
