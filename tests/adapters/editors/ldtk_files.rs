//! Writes small LDtk projects.

/// An IntGrid layer. Its values are 1 `Wall`, 2 `Mud`, 3 `Water` in the group `Wet`, and a nameless 4.
#[derive(Clone, Copy)]
pub(super) struct Layer {
    pub(super) name: &'static str,
    pub(super) grid_size: usize,
    /// In pixels, to the right.
    pub(super) offset: i32,
    /// Without names, its values are only numbers.
    pub(super) has_names: bool,
}

pub(super) const TERRAIN: Layer =
    Layer { name: "Terrain", grid_size: 16, offset: 0, has_names: true };

/// Where a level's top left is in the world, in pixels, and a sketch of the values of each layer.
pub(super) type Level<'a> = ([i32; 2], &'a [&'a str]);

fn list(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(",")
}

fn definition((uid, layer): (usize, &Layer)) -> String {
    let values = list(["Wall", "Mud", "Water", ""].iter().zip(1..).map(|(name, value)| {
        let name = if layer.has_names && value < 4 { format!("{name:?}") } else { "null".into() };
        let group = u8::from(value == 3);
        format!(r##"{{"value":{value},"identifier":{name},"color":"#000000","groupUid":{group}}}"##)
    }));
    let Layer { name, grid_size, offset, .. } = layer;
    format!(
        r#"{{"__type":"IntGrid","type":"IntGrid","identifier":"{name}","uid":{uid},"gridSize":{grid_size},
        "pxOffsetX":{offset},"pxOffsetY":0,"intGridValues":[{values}],
        "intGridValuesGroups":[{{"uid":1,"identifier":"Wet"}}],"autoRuleGroups":[],"uiColor":null,
        "canSelectWhenInactive":true,"displayOpacity":1,"inactiveOpacity":1,"excludedTags":[],
        "requiredTags":[],"uiFilterTags":[],"guideGridHei":0,"guideGridWid":0,"hideInList":false,
        "hideFieldsWhenInactive":false,"parallaxFactorX":0,"parallaxFactorY":0,"parallaxScaling":true,
        "renderInWorldView":true,"tilePivotX":0,"tilePivotY":0,"useAsyncRender":false}}"#
    )
}

fn size(sketch: &str) -> [usize; 2] {
    [sketch.split('/').next().unwrap().len(), sketch.split('/').count()]
}

/// The level with this number, whose iid is `level0` and so on. An external one holds no layers.
pub(super) fn level(layers: &[Layer], uid: usize, level: &Level, is_external: bool) -> String {
    let ([x, y], sketches) = level;
    let instances = list(layers.iter().zip(*sketches).enumerate().map(|(index, (layer, sketch))| {
        let (Layer { name, grid_size, offset, .. }, [width, height]) = (layer, size(sketch));
        let values = list(sketch.replace('/', "").replace('.', "0").chars().map(String::from));
        format!(
            r#"{{"__identifier":"{name}","__type":"IntGrid","__cWid":{width},"__cHei":{height},
            "__gridSize":{grid_size},"__opacity":1,"__pxTotalOffsetX":{offset},"__pxTotalOffsetY":0,
            "iid":"layer{uid}-{index}","levelId":{uid},"layerDefUid":{index},"intGridCsv":[{values}],
            "pxOffsetX":0,"pxOffsetY":0,"visible":true,"optionalRules":[],"seed":0,
            "autoLayerTiles":[],"gridTiles":[],"entityInstances":[]}}"#
        )
    }));
    let content = match is_external {
        true => format!(r#""externalRelPath":"level{uid}.ldtkl""#),
        false => format!(r#""layerInstances":[{instances}]"#),
    };
    let [width, height] = size(sketches[0]).map(|cells| cells * layers[0].grid_size);
    format!(
        r##"{{"identifier":"Level_{uid}","iid":"level{uid}","uid":{uid},"worldX":{x},"worldY":{y},
        "pxWid":{width},"pxHei":{height},{content},"worldDepth":0,"__bgColor":"#000000","bgColor":null,
        "__smartColor":"#000000","__neighbours":[],"bgPivotX":0,"bgPivotY":0,"fieldInstances":[],
        "useAutoIdentifier":true}}"##
    )
}

pub(super) fn project(layers: &[Layer], levels: &[Level], is_external: bool) -> String {
    let definitions = list(layers.iter().enumerate().map(definition));
    let levels =
        list(levels.iter().enumerate().map(|(uid, one)| level(layers, uid, one, is_external)));
    format!(
        r##"{{"iid":"project","jsonVersion":"1.5.3","externalLevels":{is_external},"levels":[{levels}],
        "defs":{{"layers":[{definitions}],"entities":[],"tilesets":[],"enums":[],"externalEnums":[],
        "levelFields":[]}},"worlds":[],"worldLayout":"Free","dummyWorldIid":"world","appBuildId":0,
        "backupLimit":1,"backupOnSave":false,"bgColor":"#000000","defaultLevelBgColor":"#000000",
        "customCommands":[],"defaultEntityHeight":16,"defaultEntityWidth":16,"defaultGridSize":16,
        "defaultPivotX":0,"defaultPivotY":0,"exportLevelBg":false,"exportTiled":false,"flags":[],
        "identifierStyle":"Free","imageExportMode":"None","levelNamePattern":"","minifyJson":false,
        "nextUid":100,"simplifiedExport":false,"toc":[]}}"##
    )
}
