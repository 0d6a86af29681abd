//! What the names in a level editor mean.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;

use crate::grid::cost::CellCost;
use crate::grid::terrain::NavTerrain;
use crate::map::NavIgnore;
use crate::map::sources::shapes::Traits;

/// The most names in one list, so that an endless range of numbers ends.
const MAX_NAMES: usize = 4096;

const SOLID_NAMES: [&str; 10] = [
    "collider",
    "colliders",
    "collision",
    "collisions",
    "obstacle",
    "obstacles",
    "solid",
    "solids",
    "wall",
    "walls",
];

/// Says what the names in a Tiled map or an LDtk project mean. Put it on the map, the world or an ancestor.
///
/// In Tiled, a name is that of a layer or a group, the class of a layer, a tile or an object, or the
/// value of a `terrain` property. In LDtk it is an IntGrid layer, a group of values, or the
/// identifier or number of a value. Letter case does not matter, and a name that matches nothing
/// gets a warning.
///
/// With or without it, `wall`, `solid`, `collision`, `collider`, `obstacle` and their plurals block.
///
/// ```
/// # use bevy_navgrid::prelude::*;
/// let rules = LevelRules::default().with_solid(["Trees", "Water"]).with_cost([3], 4.0);
/// ```
#[derive(Component, Debug, Clone, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct LevelRules {
    is_exclusive: bool,
    solid: Vec<String>,
    costs: Vec<(String, f32)>,
    terrain: Vec<(String, NavTerrain)>,
}

/// What one tile, object, value or layer says of itself.
#[derive(Debug, Clone, Default)]
pub(super) struct Label {
    pub(super) names: Vec<String>,
    pub(super) solid: Option<bool>,
    pub(super) cost: Option<f32>,
}

fn folded(name: impl ToString) -> String {
    name.to_string().trim().to_lowercase()
}

fn listed(names: impl IntoIterator<Item = impl ToString>) -> impl Iterator<Item = String> {
    let mut names = names.into_iter().map(folded).fuse();
    let listed: Vec<_> = names.by_ref().take(MAX_NAMES).collect();
    if let Some(next) = names.next() {
        warn!("LevelRules take {MAX_NAMES} names at a time, and ignore those from {next:?} on");
    }
    listed.into_iter()
}

impl LevelRules {
    /// Blocks what has these names, and nothing else: no usual name, property or collision shape does.
    pub fn only_solid(names: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { is_exclusive: true, ..default() }.with_solid(names)
    }

    /// Also blocks what has these names.
    #[must_use]
    pub fn with_solid(mut self, names: impl IntoIterator<Item = impl ToString>) -> Self {
        self.solid.extend(listed(names));
        self
    }

    /// Gives what has these names a cost from 0.01 to 10,000, and opens it even on a layer that blocks.
    /// Any other cost gets a warning and is ignored.
    #[must_use]
    pub fn with_cost(mut self, names: impl IntoIterator<Item = impl ToString>, cost: f32) -> Self {
        self.costs.extend(listed(names).map(|name| (name, cost)));
        self
    }

    /// Adds terrain tags to what has these names.
    #[must_use]
    pub fn with_terrain(
        mut self,
        names: impl IntoIterator<Item = impl ToString>,
        terrain: NavTerrain,
    ) -> Self {
        self.terrain.extend(listed(names).map(|name| (name, terrain)));
        self
    }

    /// The traits of a thing with these labels, its own first and then those of what holds it, and
    /// whether its collision shapes block. The innermost label that has a say decides.
    pub(super) fn judge<'a>(&self, labels: impl IntoIterator<Item = &'a Label>) -> (Traits, bool) {
        let (mut solid, mut traits) = (None, Traits::default());
        for label in labels {
            let names: Vec<_> = label.names.iter().map(folded).collect();
            let named_cost = self
                .costs
                .iter()
                .rfind(|(name, _)| names.contains(name))
                .and_then(|&(_, cost)| CellCost::new(cost).ok());
            let is_named = self.solid.iter().any(|name| names.contains(name));
            let is_usual = names.iter().any(|name| SOLID_NAMES.contains(&name.as_str()));
            let by_default =
                label.solid.or(is_usual.then_some(true)).filter(|_| !self.is_exclusive);
            solid = solid.or(is_named.then_some(true)).or(named_cost.map(|_| false)).or(by_default);
            traits.cost =
                traits.cost.or(named_cost).or(label.cost.and_then(|cost| CellCost::new(cost).ok()));
            let tags = self.terrain.iter().filter(|(name, _)| names.contains(name));
            traits.terrain = tags.fold(traits.terrain, |all, &(_, terrain)| all | terrain);
        }
        (Traits { solid: solid == Some(true), ..traits }, solid.unwrap_or(!self.is_exclusive))
    }

    /// Warnings of names that none of a file's labels has, and of costs that are out of range.
    fn faults(&self, file: &str, labels: &[Label]) -> [Option<String>; 2] {
        let mut known: Vec<_> = labels.iter().flat_map(|label| &label.names).collect();
        known.sort_unstable();
        known.dedup();
        let names = self
            .solid
            .iter()
            .chain(self.costs.iter().map(|rule| &rule.0))
            .chain(self.terrain.iter().map(|rule| &rule.0));
        let unknown: Vec<_> =
            names.filter(|&name| !known.iter().any(|known| folded(known) == *name)).collect();
        let mut costs = self
            .costs
            .iter()
            .map(|rule| rule.1)
            .chain(labels.iter().filter_map(|label| label.cost));
        let bad_cost = costs.find_map(|cost| CellCost::new(cost).err());
        [
            (!unknown.is_empty()).then(|| {
                format!(
                    "nothing in {file} has the names {unknown:?}; those that exist are {known:?}"
                )
            }),
            bad_cost
                .map(|error| format!("a cost for {file} is ignored, as is any like it: {error}")),
        ]
    }
}

/// The rules that hold for each level.
#[derive(SystemParam)]
pub(super) struct LevelRulesLookup<'w, 's> {
    rules: Query<'w, 's, &'static LevelRules>,
    ignored: Query<'w, 's, (), With<NavIgnore>>,
    parents: Query<'w, 's, &'static ChildOf>,
    seen: Local<'s, EntityHashMap<Option<LevelRules>>>,
    /// Each is given once, however often its level is spawned.
    warnings: Local<'s, HashSet<String>>,
}

impl LevelRulesLookup<'_, '_> {
    /// Looks for the nearest rules at or above a level, and says whether they differ from last time.
    pub(super) fn has_news(&mut self, level: Entity) -> bool {
        let lineage = || [level].into_iter().chain(self.parents.iter_ancestors(level));
        let standard = LevelRules::default();
        let now = (!lineage().any(|entity| self.ignored.contains(entity)))
            .then(|| lineage().find_map(|entity| self.rules.get(entity).ok()).unwrap_or(&standard));
        let seen = self.seen.entry(level).or_default();
        // As text, a NaN equals itself.
        let is_new = seen.as_ref() != now && format!("{seen:?}") != format!("{now:?}");
        if is_new {
            *seen = now.cloned();
        }
        is_new
    }

    /// As [`Self::has_news`] found them. There are none under a [`NavIgnore`].
    pub(super) fn of(&self, level: Entity) -> Option<LevelRules> {
        self.seen.get(&level)?.clone()
    }

    pub(super) fn check(&mut self, rules: &LevelRules, file: &str, labels: &[Label]) {
        for warning in rules.faults(file, labels).into_iter().flatten() {
            if self.warnings.insert(warning.clone()) {
                warn!("{warning}");
            }
        }
    }

    pub(super) fn forget_unless(&mut self, is_level: impl Fn(Entity) -> bool) {
        self.seen.retain(|&level, _| is_level(level));
    }
}
