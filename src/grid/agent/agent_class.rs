//! What decides where an agent can go, and at what cost.

use super::body::Footprint;
use super::profile::NavProfile;
use crate::grid::layers::CostLayerId;

/// A footprint and a profile. Agents of one class get the same routes.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct AgentClass {
    footprint: Footprint,
    profile: Option<NavProfile>,
}

/// An [`AgentClass`] that borrows its profile, so that looking one up allocates nothing.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ClassRef<'a> {
    pub(crate) footprint: Footprint,
    /// `None` for the default profile.
    pub(crate) profile: Option<&'a NavProfile>,
}

impl AgentClass {
    #[inline]
    pub(crate) fn as_ref(&self) -> ClassRef<'_> {
        ClassRef { footprint: self.footprint, profile: self.profile.as_ref() }
    }
}

impl ClassRef<'_> {
    pub(crate) const DEFAULT: Self = Self { footprint: Footprint::Cell, profile: None };

    /// Whether this is the class whose grid is the map itself.
    #[inline]
    pub(crate) fn is_default(self) -> bool {
        self.footprint == Footprint::Cell && self.profile.is_none()
    }

    /// The cost layers that the class heeds.
    pub(crate) fn layers(&self) -> &[CostLayerId] {
        self.profile.map_or(&[], NavProfile::layers)
    }

    /// Equal for equal classes, and cheap to compare among many.
    #[inline]
    pub(crate) fn fingerprint(self) -> u64 {
        let (low, high) = self.footprint.span();
        self.profile.map_or(0, NavProfile::fingerprint).rotate_left(8) ^ (high - low) as u64
    }

    pub(crate) fn to_owned(self) -> AgentClass {
        AgentClass { footprint: self.footprint, profile: self.profile.cloned() }
    }
}
