//! People and scenery, drawn in order of depth.

use bevy::{prelude::*, sprite::Anchor};
use bevy_navgrid::prelude::*;

/// The rows of `people.png`. The first is the player.
const LOOKS: usize = 12;

/// A row holds this many frames facing down, then up, then right.
const STEPS: usize = 4;

/// How far a person walks during one frame of the animation, in world units.
const STRIDE: f32 = 6.0;

/// The range of z that each floor has. The camera sees up to 1,000, so there is room for two.
const FLOOR_DEPTH: f32 = 450.0;

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Sprites>()
        .add_systems(Update, (animate_walkers, sort_by_depth).after(NavSystems::Move));
}

/// The frames of `props.png`, in order.
#[derive(Clone, Copy)]
pub(crate) enum Prop {
    RedHouse,
    BlueHouse,
    Cottage,
    PurpleHouse,
    Oak,
    AppleTree,
    Maple,
    CherryTree,
    Pine,
    Bush,
    Rock,
    Fountain,
    RedStall,
    GreenStall,
    Barrel,
    Haystack,
    Fence,
}

/// The rows of `animals.png`. Each has [`STEPS`] frames facing right.
#[derive(Clone, Copy)]
pub(crate) enum Animal {
    Dog,
    Sheep,
}

/// Makes sprites from the shared sheets.
#[derive(Resource)]
pub(crate) struct Sprites {
    people: Sprite,
    animals: Sprite,
    props: Sprite,
}

impl FromWorld for Sprites {
    fn from_world(world: &mut World) -> Self {
        let mut sheet = |file: &'static str, frame, columns: usize, rows: usize| {
            let layout = TextureAtlasLayout::from_grid(frame, columns as _, rows as _, None, None);
            Sprite::from_atlas_image(world.load_asset(file), world.add_asset(layout).into())
        };
        Self {
            people: sheet("people.png", UVec2::new(16, 20), 3 * STEPS, LOOKS),
            animals: sheet("animals.png", UVec2::new(16, 12), STEPS, 2),
            props: sheet("props.png", UVec2::splat(72), 6, 3),
        }
    }
}

impl Sprites {
    /// The player, whose `Transform` is at the feet.
    pub(crate) fn player(&self) -> impl Bundle + use<> {
        self.person(0)
    }

    /// A villager, whose `Transform` is at the feet. Any number picks a look.
    pub(crate) fn villager(&self, number: usize) -> impl Bundle + use<> {
        self.person(1 + number % (LOOKS - 1))
    }

    /// An animal, whose `Transform` is at the feet.
    pub(crate) fn animal(&self, animal: Animal) -> impl Bundle + use<> {
        let anchor = Anchor(Vec2::new(0.0, -4.0 / 12.0));
        (
            frame(&self.animals, animal as usize * STEPS),
            anchor,
            Upright,
            Walker { views: 1, frame: 0.0 },
        )
    }

    /// Scenery, whose `Transform` is at the middle of the front row of tiles that it stands on.
    pub(crate) fn prop(&self, prop: Prop) -> impl Bundle + use<> {
        let anchor = Anchor(Vec2::new(0.0, -24.0 / 72.0));
        (frame(&self.props, prop as usize), anchor, Upright)
    }

    /// A villager who stands still, to be drawn as the child of something else.
    pub(crate) fn figure(&self, number: usize) -> Sprite {
        frame(&self.people, (1 + number % (LOOKS - 1)) * 3 * STEPS)
    }

    fn person(&self, look: usize) -> impl Bundle + use<> {
        let anchor = Anchor(Vec2::new(0.0, -7.0 / 20.0));
        let sprite = frame(&self.people, look * 3 * STEPS);
        (sprite, anchor, Upright, Walker { views: 3, frame: 0.0 })
    }
}

fn frame(sheet: &Sprite, index: usize) -> Sprite {
    let mut sprite = sheet.clone();
    sprite.texture_atlas = sprite.texture_atlas.map(|atlas| atlas.with_index(index));
    sprite
}

/// Marks a sprite that stands on the ground and hides what is behind it.
#[derive(Component)]
pub(crate) struct Upright;

/// A sprite with a walk cycle.
#[derive(Component)]
#[require(NavHeading)]
struct Walker {
    /// How many sides it is drawn from. The last is its right.
    views: usize,
    /// Progress through the cycle.
    frame: f32,
}

fn animate_walkers(
    time: Res<Time>,
    mut walkers: Query<(&NavHeading, &DesiredVelocity, &Transform, &mut Walker, &mut Sprite)>,
) {
    for (heading, velocity, transform, mut walker, mut sprite) in &mut walkers {
        // On a deck, a sprite is turned back to stay upright.
        let direction = transform.rotation.inverse() * heading.direction().extend(0.0);
        // Favouring the side view stops a diagonal walk from flickering between two views.
        let is_sideways = walker.views == 1 || direction.x.abs() > 0.8 * direction.y.abs();
        let view = if is_sideways { walker.views - 1 } else { usize::from(direction.y > 0.0) };
        let frame = walker.frame + velocity.length() * time.delta_secs() / STRIDE;
        walker.frame = if heading.is_walking() { frame % STEPS as f32 } else { 0.0 };
        sprite.flip_x = is_sideways && direction.x < 0.0;
        if let Some(atlas) = &mut sprite.texture_atlas {
            atlas.index -= atlas.index % (walker.views * STEPS);
            atlas.index += view * STEPS + walker.frame as usize;
        }
    }
}

/// The z of a floor's ground, which hides everything on the floors below.
pub(crate) fn floor_z(floor: i32) -> f32 {
    floor as f32 * FLOOR_DEPTH
}

type MovedUpright = (With<Upright>, Or<(Changed<Transform>, Changed<NavFloor>)>);

/// Steering leaves z alone, so it is free for draw order.
fn sort_by_depth(mut sprites: Query<(&mut Transform, Option<&NavFloor>), MovedUpright>) {
    for (mut transform, floor) in &mut sprites {
        let ground = floor_z(floor.map_or(0, |floor| floor.0));
        transform.translation.z = ground + FLOOR_DEPTH / 2.0 - 0.01 * transform.translation.y;
    }
}
