//! The names and properties of Tiled's layers, tiles and objects.

use bevy::math::Vec2;
use bevy_ecs_tiled::prelude::tiled::{Layer, LayerType, Map, Properties, PropertyValue};

use crate::adapters::level_rules::Label;

const SOLID_PROPERTIES: [&str; 4] = ["solid", "collides", "collision", "collider"];

/// Reads a label. Properties count whatever their letter case, and whether or not they were given
/// the right type.
pub(super) fn label<const N: usize>(names: [&str; N], properties: &Properties) -> Label {
    label_of(Labelled::Other, names, properties)
}

#[derive(PartialEq)]
enum Labelled {
    TileLayer,
    Other,
}

fn label_of<const N: usize>(kind: Labelled, names: [&str; N], properties: &Properties) -> Label {
    let text = |wanted: &str| {
        let (_, value) = properties
            .iter()
            .filter(|(name, _)| name.trim().eq_ignore_ascii_case(wanted))
            .min_by_key(|&(name, _)| name)?;
        match value {
            PropertyValue::BoolValue(value) => Some(value.to_string()),
            PropertyValue::FloatValue(value) => Some(value.to_string()),
            PropertyValue::IntValue(value) => Some(value.to_string()),
            PropertyValue::StringValue(value) => Some(value.trim().to_owned()),
            _ => None,
        }
    };
    let terrain = text("terrain").unwrap_or_default();
    let flag = |text: &str| match text.to_lowercase().as_str() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" | "none" | "" => Some(false),
        _ => None,
    };
    let solid = SOLID_PROPERTIES.into_iter().find_map(text);
    // Any other value, such as "wall", is a name.
    let solid_name = solid.as_deref().filter(|&text| flag(text).is_none());
    let is_sensor = text("sensor").is_some_and(|text| flag(&text) == Some(true));
    Label {
        names: names
            .into_iter()
            .chain(terrain.split(','))
            .chain(solid_name)
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect(),
        solid: if is_sensor { Some(false) } else { solid.as_deref().and_then(flag) },
        // `collides = false` and its like only say that a layer has no walls of its own.
        is_bridge: kind == Labelled::TileLayer
            && text("solid")
                .is_some_and(|text| ["false", "no", "0"].contains(&&*text.to_lowercase())),
        has_shapes: false,
        cost: text("cost").map(|cost| cost.parse().unwrap_or(f32::NAN)),
    }
}

/// A layer, and what it takes from the groups that hold it.
pub(super) struct NestedLayer<'a> {
    pub(super) layer: Layer<'a>,
    /// The layer's own label first, and then those of its groups.
    pub(super) labels: Vec<Label>,
    /// The total offset in pixels, with y down.
    pub(super) offset: Vec2,
    pub(super) has_parallax: bool,
}

/// All layers of a map in the file's order, with each group before what it holds.
pub(super) fn nested_layers(map: &Map) -> Vec<NestedLayer<'_>> {
    fn nest<'a>(layer: Layer<'a>, group: Option<&NestedLayer>) -> NestedLayer<'a> {
        let kind =
            if layer.as_tile_layer().is_some() { Labelled::TileLayer } else { Labelled::Other };
        let own = label_of(kind, [&layer.name, &layer.user_type], &layer.properties);
        let group_offset = group.map_or(Vec2::ZERO, |group| group.offset);
        NestedLayer {
            labels: [own]
                .into_iter()
                .chain(group.into_iter().flat_map(|group| group.labels.clone()))
                .collect(),
            offset: group_offset + Vec2::new(layer.offset_x, layer.offset_y),
            has_parallax: (layer.parallax_x, layer.parallax_y) != (1.0, 1.0)
                || group.is_some_and(|group| group.has_parallax),
            layer,
        }
    }
    let mut layers: Vec<_> = map.layers().map(|layer| nest(layer, None)).collect();
    let mut next = 0;
    while let Some(outer) = layers.get(next) {
        next += 1;
        if let LayerType::Group(group) = outer.layer.layer_type() {
            let inner: Vec<_> = group.layers().map(|layer| nest(layer, Some(outer))).collect();
            layers.splice(next..next, inner);
        }
    }
    layers
}

/// The labels of every layer, object and tile in a map.
pub(super) fn all_labels(map: &Map, layers: &[NestedLayer]) -> Vec<Label> {
    let objects = layers
        .iter()
        .filter_map(|nested| nested.layer.as_object_layer())
        .flat_map(|layer| layer.objects());
    let tiles = map.tilesets().iter().flat_map(|tileset| tileset.tiles());
    layers
        .iter()
        .map(|nested| nested.labels[0].clone())
        .chain(objects.map(|object| label([&object.user_type], &object.properties)))
        .chain(tiles.map(|(_, tile)| Label {
            has_shapes: tile.collision.is_some(),
            ..label([&tile.user_type], &tile.properties)
        }))
        .collect()
}
