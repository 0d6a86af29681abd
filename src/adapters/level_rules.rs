//! What the names in a level editor mean.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::system::SystemParam;
use bevy::math::FloatOrd;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use crate::grid::cell_properties::CellProperties;
use crate::grid::cell_properties::NavSight;
use crate::grid::cost::CellCost;
use crate::grid::terrain::NavTerrain;
use crate::map::NavIgnore;
use crate::warn_once::WarnOnce;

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
// Saved format: the type path and the names of the fields are frozen.
#[derive(Component, Debug, Clone, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_navgrid"]
pub struct LevelRules {
    is_exclusive: bool,
    solid: Vec<String>,
    costs: Vec<(String, f32)>,
    terrain: Vec<(String, NavTerrain)>,
    #[reflect(default)]
    sight: Vec<(String, NavSight)>,
    #[reflect(default)]
    bridges: Vec<String>,
}

/// The names and custom properties that one tile, object, value or layer has in the editor.
#[derive(Debug, Clone, Default)]
pub(super) struct Label {
    pub(super) names: Vec<String>,
    pub(super) solid: Option<bool>,
    pub(super) cost: Option<f32>,
    /// A layer that says that it is not solid opens what is beneath it.
    pub(super) is_bridge: bool,
    /// Whether it is a tile with collision shapes.
    pub(super) has_shapes: bool,
}

/// What the rules make of one tile, object or value.
pub(super) struct RuleMatch {
    pub(super) properties: CellProperties,
    /// Whether collision shapes that were drawn in the editor block cells.
    #[cfg(feature = "tiled")]
    pub(super) shapes_block: bool,
}

/// A name in the form in which names are compared.
fn normalise(name: impl ToString) -> String {
    name.to_string().trim().to_lowercase()
}

/// Whether a name is one of the [`SOLID_NAMES`], perhaps with a number or the word "layer".
fn is_usual_solid(name: &str) -> bool {
    let letters = String::from_iter(name.chars().filter(|letter| letter.is_alphabetic()));
    SOLID_NAMES.contains(&letters.strip_suffix("layer").unwrap_or(&letters))
}

/// Normalises up to [`MAX_NAMES`] names, and warns of any more.
fn normalise_all(names: impl IntoIterator<Item = impl ToString>) -> impl Iterator<Item = String> {
    let mut names = names.into_iter().map(normalise).fuse();
    let kept: Vec<_> = names.by_ref().take(MAX_NAMES).collect();
    if let Some(next) = names.next() {
        warn!("LevelRules take {MAX_NAMES} names at a time, and ignore those from {next:?} on");
    }
    kept.into_iter()
}

impl LevelRules {
    /// Blocks what has these names, and nothing else: no usual name, property or collision shape does.
    pub fn only_solid(names: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { is_exclusive: true, ..default() }.with_solid(names)
    }

    /// Also blocks what has these names.
    #[must_use]
    pub fn with_solid(mut self, names: impl IntoIterator<Item = impl ToString>) -> Self {
        self.solid.extend(normalise_all(names));
        self
    }

    /// Gives what has these names a cost from 0.01 to 10,000, and opens it even on a layer that blocks.
    /// Any other cost gets a warning and is ignored.
    #[must_use]
    pub fn with_cost(mut self, names: impl IntoIterator<Item = impl ToString>, cost: f32) -> Self {
        self.costs.extend(normalise_all(names).map(|name| (name, cost)));
        self
    }

    /// Adds terrain tags to what has these names.
    #[must_use]
    pub fn with_terrain(
        mut self,
        names: impl IntoIterator<Item = impl ToString>,
        terrain: NavTerrain,
    ) -> Self {
        self.terrain.extend(normalise_all(names).map(|name| (name, terrain)));
        self
    }

    /// Gives what has these names a [`NavSight`].
    #[must_use]
    pub fn with_sight(
        mut self,
        names: impl IntoIterator<Item = impl ToString>,
        sight: NavSight,
    ) -> Self {
        self.sight.extend(normalise_all(names).map(|name| (name, sight)));
        self
    }

    /// Makes bridges of what has these names, even on a layer that blocks. A tile hides the layers beneath its own. An object hides
    /// all tiles, and the objects of lower layers.
    #[must_use]
    pub fn with_bridge(mut self, names: impl IntoIterator<Item = impl ToString>) -> Self {
        self.bridges.extend(normalise_all(names));
        self
    }

    /// Whether the rules were made by [`Self::only_solid`].
    pub const fn is_exclusive(&self) -> bool {
        self.is_exclusive
    }

    /// The names that the rules make solid. Here and below, names are in lower case.
    pub fn solid(&self) -> impl Iterator<Item = &str> {
        self.solid.iter().map(String::as_str)
    }

    /// What [`Self::with_cost`] has set.
    pub fn costs(&self) -> impl Iterator<Item = (&str, f32)> {
        self.costs.iter().map(|(name, value)| (name.as_str(), *value))
    }

    /// What [`Self::with_terrain`] has set.
    pub fn terrain(&self) -> impl Iterator<Item = (&str, NavTerrain)> {
        self.terrain.iter().map(|(name, value)| (name.as_str(), *value))
    }

    /// What [`Self::with_sight`] has set.
    pub fn sight(&self) -> impl Iterator<Item = (&str, NavSight)> {
        self.sight.iter().map(|(name, value)| (name.as_str(), *value))
    }

    /// What [`Self::with_bridge`] has set.
    pub fn bridges(&self) -> impl Iterator<Item = &str> {
        self.bridges.iter().map(String::as_str)
    }

    /// Applies the rules to a thing with these labels: its own first, and then those of what holds it.
    /// The first label that decides a property wins.
    pub(super) fn apply<'a>(&self, labels: impl IntoIterator<Item = &'a Label>) -> RuleMatch {
        let mut solid = None;
        let mut properties = CellProperties::NONE;
        for label in labels {
            let names: Vec<_> = label.names.iter().map(normalise).collect();
            let cost_rule = self.costs.iter().rfind(|(name, _)| names.contains(name));
            let named_cost = cost_rule.and_then(|&(_, cost)| CellCost::new(cost).ok());
            let own_cost = label.cost.and_then(|cost| CellCost::new(cost).ok());
            let is_bridge = (label.is_bridge && !self.is_exclusive)
                || self.bridges.iter().any(|name| names.contains(name));
            let sight_rule = self.sight.iter().rfind(|(name, _)| names.contains(name));
            solid = solid.or(self.is_solid(label, &names, named_cost.is_some() || is_bridge));
            properties.is_bridge |= is_bridge;
            properties.sight = properties.sight.or(sight_rule.map(|&(_, sight)| sight));
            properties.cost = properties.cost.or(named_cost).or(own_cost);
            for (name, terrain) in &self.terrain {
                if names.contains(name) {
                    properties.terrain = properties.terrain | *terrain;
                }
            }
        }
        properties.solid = solid == Some(true);
        RuleMatch {
            properties,
            #[cfg(feature = "tiled")]
            shapes_block: solid.unwrap_or(!self.is_exclusive),
        }
    }

    /// Whether one label makes a thing solid or open. `None` leaves that to the next label.
    fn is_solid(&self, label: &Label, names: &[String], is_opened: bool) -> Option<bool> {
        if self.solid.iter().any(|name| names.contains(name)) {
            Some(true)
        } else if is_opened {
            Some(false)
        } else if self.is_exclusive {
            None
        } else if label.solid.is_some() {
            label.solid
        } else if names.iter().any(|name| is_usual_solid(name)) {
            Some(true)
        } else {
            None
        }
    }

    /// As `==`, except that a cost of NaN equals itself. Otherwise such rules would be new in every tick.
    fn is_same_as(&self, other: &Self) -> bool {
        fn comparable((name, cost): &(String, f32)) -> (&str, FloatOrd) {
            (name, FloatOrd(*cost))
        }
        let Self { is_exclusive, solid, costs, terrain, sight, bridges } = self;
        *is_exclusive == other.is_exclusive
            && *solid == other.solid
            && *terrain == other.terrain
            && *sight == other.sight
            && *bridges == other.bridges
            && costs.iter().map(comparable).eq(other.costs.iter().map(comparable))
    }

    /// Warnings of names that none of a file's labels has, and of costs that are out of range.
    fn warnings(&self, file: &str, labels: &[Label]) -> Vec<String> {
        let mut warnings = Vec::new();
        let mut known: Vec<_> = labels.iter().flat_map(|label| &label.names).collect();
        known.sort_unstable();
        known.dedup();
        let names = self
            .solid
            .iter()
            .chain(self.costs.iter().map(|(name, _)| name))
            .chain(self.terrain.iter().map(|(name, _)| name))
            .chain(self.sight.iter().map(|(name, _)| name))
            .chain(&self.bridges);
        let unknown: Vec<_> =
            names.filter(|&name| !known.iter().any(|known| normalise(known) == *name)).collect();
        if !unknown.is_empty() {
            warnings.push(format!(
                "nothing in {file} has the names {unknown:?}; those that exist are {known:?}"
            ));
        }
        let blocks = |label: &Label| self.apply([label]).properties.solid || label.has_shapes;
        if *self == Self::default() && !labels.iter().any(blocks) {
            warnings.push(format!(
                "nothing in {file} blocks; LevelRules can make any of these names solid: {known:?}"
            ));
        }
        let rule_costs = self.costs.iter().map(|&(_, cost)| cost);
        let mut costs = rule_costs.chain(labels.iter().filter_map(|label| label.cost));
        if let Some(error) = costs.find_map(|cost| CellCost::new(cost).err()) {
            warnings.push(format!("a cost for {file} is ignored, as is any like it: {error}"));
        }
        warnings
    }
}

/// The rules that hold for each level.
#[derive(SystemParam)]
pub(super) struct LevelRulesLookup<'w, 's> {
    rules: Query<'w, 's, &'static LevelRules>,
    ignored: Query<'w, 's, (), With<NavIgnore>>,
    parents: Query<'w, 's, &'static ChildOf>,
    seen: Local<'s, EntityHashMap<Option<LevelRules>>>,
    /// By message, so that a level that is spawned again repeats none.
    warnings: Local<'s, HashMap<String, WarnOnce>>,
}

impl LevelRulesLookup<'_, '_> {
    /// Looks for the nearest rules at or above a level, and says whether they differ from last time.
    pub(super) fn refresh(&mut self, level: Entity) -> bool {
        let upwards = || [level].into_iter().chain(self.parents.iter_ancestors(level));
        let standard = LevelRules::default();
        let now = if upwards().any(|entity| self.ignored.contains(entity)) {
            None
        } else {
            Some(upwards().find_map(|entity| self.rules.get(entity).ok()).unwrap_or(&standard))
        };
        let seen = self.seen.entry(level).or_default();
        let is_new = match (seen.as_ref(), now) {
            (Some(seen), Some(now)) => !seen.is_same_as(now),
            (seen, now) => seen.is_some() != now.is_some(),
        };
        if is_new {
            *seen = now.cloned();
        }
        is_new
    }

    /// A level's rules, as [`Self::refresh`] found them. There are none under a [`NavIgnore`].
    pub(super) fn of(&self, level: Entity) -> Option<LevelRules> {
        self.seen.get(&level)?.clone()
    }

    /// Warns of rules that do not suit a file's labels.
    pub(super) fn check(&mut self, rules: &LevelRules, file: &str, labels: &[Label]) {
        for message in rules.warnings(file, labels) {
            self.warnings.entry(message.clone()).or_default().warn(message);
        }
    }

    pub(super) fn forget_unless(&mut self, is_level: impl Fn(Entity) -> bool) {
        self.seen.retain(|&level, _| is_level(level));
    }
}
