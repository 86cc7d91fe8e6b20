//! The patterns, rules and pictures that are compiled into the program.

macro_rules! classics {
    ($($name:literal)*) => { &[$(include_str!(concat!("patterns/", $name, ".rle"))),*] };
}

/// The classics, as RLE with a name, a discoverer, and a first comment that says how the pattern behaves.
pub const CLASSICS: &[&str] = classics! {
    "glider" "gosper-glider-gun" "r-pentomino" "acorn" "pulsar" "lightweight-spaceship" "middleweight-spaceship"
    "heavyweight-spaceship" "loafer" "copperhead" "weekender" "schick-engine" "simkin-glider-gun" "puffer-train"
    "ten-cell-growth" "blinker" "toad" "beacon" "clock" "octagon-2" "unix" "figure-eight" "koks-galaxy" "tumbler"
    "pentadecathlon" "queen-bee-shuttle" "twin-bees-shuttle" "b-heptomino" "pi-heptomino" "herschel" "rabbits"
    "diehard" "block" "beehive" "loaf" "boat" "eater" "highlife-replicator"
    "marked-eater" "wireworld-diodes" "wireworld-xor" "brain-ships" "star-wars-ship" "turning-ant" "cyclic-spirals"
    "bosco" "bosco-bug" "bosco-diagonal-bug" "bugsmovie-bug" "waffle"
    "von-neumann-pulser" "von-neumann-growing-wire" "hutton-constructing-arm" "critters-ship" "single-rotation-ship"
    "single-rotation-diagonal-ship" "billiard-balls" "partitioned-oscillator" "jelly-ship" "triangular-ship"
    "triangular-oscillator" "investigator-inverter" "rule-45"
};

/// A rule table that comes with the program.
pub struct RuleTable {
    /// The name by which patterns refer to it.
    pub name: &'static str,
    /// One sentence on what it does.
    pub description: &'static str,
    /// Its `.rule` file.
    pub text: &'static str,
}

/// The rule tables that come with the program.
pub const RULE_TABLES: [RuleTable; 3] = [
    RuleTable {
        name: "WireWorld",
        description: "Electrons run along wires, of which computers are built.",
        text: include_str!("rules/WireWorld.rule"),
    },
    RuleTable {
        name: "Turning-Ant",
        description: "Langton's ant, which builds a road after 10,000 steps.",
        text: include_str!("rules/Turning-Ant.rule"),
    },
    RuleTable {
        name: "Cyclic-8",
        description: "Each colour eats the one before it, and spirals form.",
        text: include_str!("rules/Cyclic-8.rule"),
    },
];

/// Pictures that can be drawn in place of live cells: a name and a PNG file each.
pub const SPRITES: [(&str, &[u8]); 4] = [
    ("bead", include_bytes!("sprites/bead.png")),
    ("tile", include_bytes!("sprites/tile.png")),
    ("flower", include_bytes!("sprites/flower.png")),
    ("microbe", include_bytes!("sprites/microbe.png")),
];

/// The window's icon, as a PNG file.
pub const ICON: &[u8] = include_bytes!("icon.png");
