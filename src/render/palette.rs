//! The colours of a board, and the choices of how it is drawn.

use glidefield_model::rule::{Appearance, Rgb, rgb};
use glidefield_model::{Bounds, Lattice, Rule, Setting, TwoStateRule};
use num_bigint::BigUint;
use num_traits::ToPrimitive;
use serde::{Deserialize, Serialize};

use super::{Camera, CellLayout};

/// A set of colours for the board and the window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Theme {
    /// Bright cells on a board that is nearly black.
    #[default]
    Dark,
    /// Dark cells on a board that is nearly white.
    Light,
    /// Blue, orange and white only, in steps of brightness.
    ColourBlind,
}

impl Theme {
    /// Every theme, the default first.
    pub const ALL: [Self; 3] = [Self::Dark, Self::Light, Self::ColourBlind];
}

/// What the colour of a cell tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Colouring {
    /// A cell's colour shows only its present state.
    #[default]
    Plain,
    /// A cell's colour shows for how many generations it has been live.
    Age,
    /// A cell's colour shows how much it has changed in recent generations.
    Activity,
    /// A cell's colour shows whether it has ever been live.
    Envelope,
}

impl Colouring {
    /// Every colouring, the default first.
    pub const ALL: [Self; 4] = [Self::Plain, Self::Age, Self::Activity, Self::Envelope];

    /// The name of this colouring, as shown to the user.
    pub fn label(self) -> &'static str {
        match self {
            Self::Plain => "Plain",
            Self::Age => "Age",
            Self::Activity => "Activity",
            Self::Envelope => "Envelope",
        }
    }
}

/// The colours of a board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Palette {
    /// The colour of dead cells, or of state 0 under a rule with colours of its own.
    pub dead: Rgb,
    /// The colour of live cells, or of state 1 under a rule with colours of its own.
    pub live: Rgb,
    /// The colour of the space beyond the edges of a finite board.
    pub outside: Rgb,
    /// The colour of the line along the edges of a finite board.
    pub edge: Rgb,
    /// The colour of dead cells that once were live, when the board is coloured to show that.
    pub envelope: Rgb,
    /// The three stops of the gradient for colouring by age or activity, from old or quiet cells to young or busy ones.
    pub ramp: [Rgb; 3],
}

impl Theme {
    /// The theme's colours for a two-state rule. `envelope` is the colour of cells that once were live, and `ramp` is
    /// the gradient for colouring by age or activity.
    fn palette(self) -> Palette {
        match self {
            Self::Dark => Palette {
                dead: rgb(0x0d1117),
                live: rgb(0x7ee8d0),
                outside: rgb(0x06080b),
                edge: rgb(0x5c7089),
                envelope: rgb(0x1c3550),
                ramp: [0x5673f0, 0xe0609c, 0xffe9a0].map(rgb),
            },
            Self::Light => Palette {
                dead: rgb(0xfdfdfb),
                live: rgb(0x16384a),
                outside: rgb(0xe3e6ea),
                edge: rgb(0x6d7c8d),
                envelope: rgb(0xc5e3f2),
                ramp: [0x1d2f7c, 0xb02a86, 0xf08a10].map(rgb),
            },
            Self::ColourBlind => Palette {
                dead: rgb(0x0b0d12),
                live: rgb(0xf5f5f0),
                outside: rgb(0x1b1e25),
                edge: rgb(0x56b4e9),
                envelope: rgb(0x0b4370),
                ramp: [0x2a86d0, 0xe69f00, 0xfff6c8].map(rgb),
            },
        }
    }

    /// The theme's dead and live colours for Green vs. Red.
    fn green_red(self) -> [Rgb; 2] {
        match self {
            Self::Dark => [0x641a20, 0x6cf08a].map(rgb),
            Self::Light => [0xf5a79f, 0x0a5a28].map(rgb),
            Self::ColourBlind => [0x5e2400, 0x9ff0e0].map(rgb),
        }
    }
}

impl Theme {
    /// Whether this theme shows the states of `rule` in the light counterparts of their colours. A rule whose
    /// file gives colours keeps them in every theme, since people know its states by them.
    pub fn lightens(self, rule: &Rule) -> bool {
        let gives_colours = |appearance: &Appearance| {
            !appearance.colours.is_empty()
                || appearance.gradient.is_some()
                || appearance.icons.iter().any(|icon| !icon.is_grey)
        };
        self == Self::Light && !rule.file().is_some_and(|file| gives_colours(&file.appearance))
    }

    /// How `colour`, which is that of a state of `rule` or a blend of several, looks in this theme.
    pub fn shade(self, rule: &Rule, colour: Rgb) -> Rgb {
        if self.lightens(rule) { on_light(colour) } else { colour }
    }

    /// The colour of each state of `rule` in this theme.
    pub fn state_colours(self, rule: &Rule) -> Vec<Rgb> {
        let mut colours = rule.colours();
        if self.lightens(rule) {
            colours = colours.into_iter().map(on_light).collect();
            colours[0] = self.palette().dead;
        }
        colours
    }
}

/// How bright `colour` looks, from 0 to 1, by the weights of ITU-R BT.709.
fn luma([red, green, blue]: [f32; 3]) -> f32 {
    0.2126 * red + 0.7152 * green + 0.0722 * blue
}

/// The counterpart for a light board of a `colour`, in channels from 0 to 1, that was chosen for a dark one. It has the
/// same hue, and is as dark as the other is bright. `shaders/draw.wgsl` has the same function.
pub(super) fn channels_on_light(colour: [f32; 3]) -> [f32; 3] {
    colour.map(|channel| (channel + 1.04 - 1.9 * luma(colour)).clamp(0.0, 1.0))
}

fn channels(colour: Rgb) -> [f32; 3] {
    colour.map(|channel| f32::from(channel) / 255.0)
}

fn on_light(colour: Rgb) -> Rgb {
    channels_on_light(channels(colour)).map(|channel| (channel * 255.0).round() as u8)
}

impl Palette {
    /// The colours for drawing `rule` in `theme`. A rule with more than two states, or whose file gives colours, has
    /// [those of its states](Theme::state_colours). The rule Green vs. Red gets a special dead and live colour in each
    /// theme, which differ in brightness as well as hue.
    pub fn new(theme: Theme, rule: &Rule) -> Self {
        let has_own_colours = rule.states() > 2 || rule.file().is_some_and(|file| !file.appearance.colours.is_empty());
        if has_own_colours {
            let colours = theme.state_colours(rule);
            let surroundings = if luma(channels(colours[0])) > 0.5 { theme } else { Theme::Dark };
            return Self { dead: colours[0], live: colours[1], ..surroundings.palette() };
        }
        if *rule == TwoStateRule::GREEN_RED {
            let [dead, live] = theme.green_red();
            return Self { dead, live, ..theme.palette() };
        }
        theme.palette()
    }

    /// The colour in which to draw, on this board, something whose `colour` was chosen for a dark board.
    pub fn ink(&self, colour: Rgb) -> Rgb {
        if luma(channels(self.dead)) > 0.5 { on_light(colour) } else { colour }
    }
}

/// How a board is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    /// The set of colours. A rule whose file gives colours overrides it.
    pub theme: Theme,
    /// What a cell's colour shows. Every choice but `Plain` needs the cells' recorded history (trails), and is drawn as
    /// `Plain` without it.
    pub colouring: Colouring,
    /// Whether grid lines are drawn between cells, when the cells are large enough.
    pub grid: bool,
    /// Whether a hexagonal rule is drawn in hexagons.
    pub hexagons: bool,
    /// Whether states are drawn with their icons, once cells are large enough.
    pub icons: bool,
    /// Whether cells are drawn in their real states under a rule whose background alternates between dead and live, so
    /// that the picture flashes. If false, the cells that differ from the background are drawn as live.
    pub true_colours: bool,
    /// From 0 to 255, how much lone cells are brightened when they are smaller than a pixel or two.
    pub sparseness: u8,
}

impl Default for Style {
    /// The dark theme with plain colouring, grid lines, hexagons and icons. Lone cells are not brightened (`sparseness`
    /// is 0), and a flashing background is held steady (`true_colours` is off).
    fn default() -> Self {
        Self {
            sparseness: 0,
            theme: Theme::Dark,
            colouring: Colouring::Plain,
            grid: true,
            hexagons: true,
            icons: true,
            true_colours: false,
        }
    }
}

impl Style {
    /// How much to brighten lone cells, from 0 to 255, for a population of `cells` whose bounding box is `area`, at the
    /// zoom of `camera`. It is 0 at up to 4 pixels of the box for each live cell, where shades can show how many cells
    /// a pixel holds. It reaches 255 at 32 pixels for each, where all that matters is to see the cells.
    pub fn sparseness(cells: &BigUint, area: Option<&Bounds>, camera: &Camera) -> u8 {
        let log2 = |number: &BigUint| {
            number.to_f64().filter(|float| float.is_finite()).map_or(number.bits() as f64, f64::log2)
        };
        let log2_pixels = area.map_or(0.0, |area| log2(&(&area.width * &area.height)) + 2.0 * camera.zoom());
        // Score from 0 to 255 how sparse the pattern is on screen. Its area counts as at least 2^14 pixels, so that a
        // few hundred cells are sparse however small they are drawn.
        ((log2_pixels.max(14.0) - log2(cells) - 2.0) / 3.0 * 255.0) as u8
    }

    /// The shape in which the cells of a board are drawn.
    pub fn layout(&self, setting: &Setting) -> CellLayout {
        match setting.rule.lattice() {
            Lattice::Triangular => CellLayout::triangles_of(setting),
            Lattice::Hexagonal if self.hexagons => CellLayout::Hexagons,
            Lattice::Hexagonal | Lattice::Square => CellLayout::Squares,
        }
    }

    /// Whether to swap live and dead when drawing. Engines store the cells that differ from the background, and `true`
    /// means that those are drawn dead and all others live. With `true_colours` that is so while the background is
    /// live. Otherwise it is so only to stop a board with no background from flashing.
    pub fn inverts(&self, setting: &Setting) -> bool {
        if self.true_colours {
            return setting.background;
        }
        // Under some rules, empty space flips between dead and live in each generation. A plain torus or rectangle does
        // not store that flip apart from its cells, so all its cells flash. Drawing odd generations inverted hides the
        // flashing.
        let flashes = setting.rule.period() == 2;
        flashes && !setting.topology.has_background() && setting.generation.bit(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Relative luminance, as the Web Content Accessibility Guidelines define it.
    fn luminance(colour: Rgb) -> f64 {
        let linear = colour.map(|channel| ((f64::from(channel) / 255.0 + 0.055) / 1.055).powf(2.4));
        0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]
    }

    #[test]
    fn live_and_dead_differ_in_brightness_in_every_theme() {
        for theme in Theme::ALL {
            for rule in ["conway", "green-red", "LifeHistory", "LifeSuper", "LifeInvestigator", "345/2/4"] {
                let palette = Palette::new(theme, &rule.parse().unwrap());
                assert!(rule == "green-red" || (luminance(palette.dead) > 0.9) == (theme == Theme::Light), "{rule}");
                let ratio = (luminance(palette.live) + 0.05) / (luminance(palette.dead) + 0.05);
                assert!(ratio.max(1.0 / ratio) > 4.0, "{rule}, {theme:?}: {ratio}");
            }
        }
    }
}
