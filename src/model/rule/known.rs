//! The rules that the window lists, and that print with their names.

use std::sync::LazyLock;

use super::{Rule, TwoStateRule};

/// A rule that has a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    /// The name.
    pub name: &'static str,
    /// The rule's notation, exactly as the program prints it.
    pub notation: &'static str,
    /// A one-line description of how the rule behaves.
    pub about: &'static str,
}

const fn known(name: &'static str, notation: &'static str, about: &'static str) -> Known {
    Known { name, notation, about }
}

/// The named rules of two states and a 3 × 3 neighbourhood. The best known come first.
pub const KNOWN: &[Known] = &[
    known("Life", "B3/S23", "Conway's rule: gliders, guns and computers."),
    known("Green vs. Red", "B36/S236", "Life with birth and survival on six neighbours too, drawn in green and red."),
    known("HighLife", "B36/S23", "Much like Life, with a small pattern that copies itself."),
    known("Day & Night", "B3678/S34678", "Live and dead cells behave alike, so every pattern has a negative."),
    known("Seeds", "B2/S", "Every cell dies at once, and yet most patterns explode."),
    known("Life without Death", "B3/S012345678", "Nothing dies: blots that shoot out ladders."),
    known("Morley", "B368/S245", "Soups settle quickly and leave slow spaceships. Also called Move."),
    known("2x2", "B36/S125", "Patterns made of 2 × 2 blocks stay made of them."),
    known("34 Life", "B34/S34", "Many small oscillators, and soups that grow without end."),
    known("Diamoeba", "B35678/S5678", "Large solid diamonds with restless edges."),
    known("Replicator", "B1357/S1357", "Every pattern turns into copies of itself."),
    known("Fredkin", "B1357/S02468", "Every pattern turns into copies, and keeps the original."),
    known("Maze", "B3/S12345", "Grows into a maze."),
    known("Mazectric", "B3/S1234", "A maze with longer, straighter corridors."),
    known("Coral", "B3/S45678", "Grows slowly, with a texture like coral."),
    known("Anneal", "B4678/S35678", "A twisted majority vote that smooths blobs as surface tension does."),
    known("Vote", "B5678/S45678", "Each cell joins the majority, and soups freeze into islands."),
    known("Amoeba", "B357/S1358", "Chaotic patches, balanced between growing and shrinking."),
    known("Assimilation", "B345/S4567", "Diamonds that swallow one another and then stay."),
    known("Coagulations", "B378/S235678", "Spreads for ever, clotting as it goes."),
    known("Stains", "B3678/S235678", "Soups set into large blots."),
    known("Walled Cities", "B45678/S2345", "Busy interiors inside fixed walls."),
    known("Serviettes", "B234/S", "A block grows into Persian rugs."),
    known("Gnarl", "B1/S1", "A single cell grows into a knotted square."),
    known("LongLife", "B345/S5", "Oscillators of very long period arise by themselves."),
    known("Live Free or Die", "B2/S0", "Only lone cells survive."),
    known("Flock", "B3/S12", "Soups soon settle into dominoes and small oscillators."),
    known("DryLife", "B37/S23", "Close to Life, but large soups never settle."),
    known("Pedestrian Life", "B38/S23", "Close to Life, with natural puffers and oblique spaceships."),
    known("EightLife", "B3/S238", "Life in which a surrounded cell survives."),
    known("HoneyLife", "B38/S238", "Life with birth and survival on eight neighbours too."),
    known("DotLife", "B3/S023", "Life in which lone cells survive."),
    known("Pseudo Life", "B357/S238", "Looks like Life, but few of Life's patterns work in it."),
    known("AntiLife", "B0123478/S01234678", "Life with the colours exchanged."),
    known("tlife", "B3/S2-i34q", "A relative of Life in which the T-tetromino is a spaceship."),
    known("LeapLife", "B2n3/S23-q", "A relative of Life with a small knightship."),
    known("Just Friends", "B2-a/S12", "Birth needs two neighbours that do not lie side by side."),
    known(
        "Snowflakes",
        "B2ci3ai4c8/S02ae3eijkq4iz5ar6i7e",
        "Designed for signal circuitry, with many small reflectors.",
    ),
    known(
        "Banks-I",
        "B3e4ejr5cinqy6-ei78/S012-e3-ajk4-akqw5-ajk6-e78",
        "Banks's computer of 1971, on four neighbours.",
    ),
    known(
        "Banks-III",
        "B2ce3e4jr5cin6-en7c8/S012-ac3-cn4-eikny5-kr67c8",
        "Banks's computer of 1971, on eight neighbours.",
    ),
    known("Hexagonal Life", "B2/S34H", "A Life-like rule on a hexagonal grid."),
    known("Rule 30", "W30", "Wolfram's chaotic one-dimensional rule, a row a generation."),
    known("Rule 90", "W90", "One cell draws Sierpinski's triangle."),
    known("Rule 110", "W110", "A one-dimensional rule that can compute anything."),
];

/// The named 3 × 3 rules of more than two states.
pub(super) const KNOWN_WITH_STATES: &[Known] = &[
    known("LifeHistory", "LifeHistory", "Life that shows where cells have been, with marks to draw in."),
    known("LifeSuper", "LifeSuper", "LifeHistory with labels that cells hand on to their offspring."),
    known("Brian's Brain", "/2/3", "Every cell fires once and then rests. Nearly all moves at light speed."),
    known("Star Wars", "345/2/4", "Fleets of ships among fixed stations."),
    known("Frogs", "12/34/3", "Hopping ships that leave little behind."),
    known("Fireworks", "2/13/21", "Bursts with long, fading trails."),
    known("Bloomerang", "234/34678/24", "Swelling blooms, like a kaleidoscope's."),
    known("Lava", "12345/45678/8", "A hot front that leaves a crust."),
];

/// The named range rules (Larger than Life), whose neighbourhoods are wider than 3 × 3.
pub const KNOWN_WITH_RANGE: &[Known] = &[
    known("Bosco", "R5,C0,M1,S34..58,B34..45,NM", "Kellie Evans's rule of ring-shaped bugs that crawl and turn."),
    known("Bugsmovie", "R10,C0,M1,S123..212,B123..170,NM", "Like Bosco at twice the range, with smoother bugs."),
    known("Globe", "R8,C0,M0,S163..223,B74..252,NM", "A dense patch swells into a round, banded world."),
    known(
        "Majorly",
        "R7,C0,M1,S113..225,B113..225,NM",
        "A vote among 225 cells, in which soups melt into smooth shapes.",
    ),
    known("Waffle", "R7,C0,M1,S100..200,B75..170,NM", "A disc grows into a lattice."),
    known("ModernArt", "R10,C255,M1,S2..3,B3..3,NM", "A few cells paint spreading rectangles in 255 states."),
];

/// The named rules of the remaining families: von Neumann's, Margolus, partitioned, alternating, triangular and others.
pub const KNOWN_OTHER: &[Known] = &[
    known("JvN29", "JvN29", "Von Neumann's rule of 29 states, in which he designed a machine that copies itself."),
    known("Nobili32", "Nobili32", "Von Neumann's rule with wires that cross, which makes machines far smaller."),
    known("Hutton32", "Hutton32", "Von Neumann's rule with a one-wire arm that builds in any direction."),
    known("Critters", "M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0", "Reversible: small ships swarm out of any soup."),
    known(
        "Single Rotation",
        "M0,2,8,3,1,5,6,7,4,9,10,11,12,13,14,15",
        "Reversible: a block with one cell turns, which gives many slow ships.",
    ),
    known(
        "Billiard Ball Machine",
        "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15",
        "Reversible: balls bounce off walls and each other, and can compute.",
    ),
    known("Tron", "M15,1,2,3,4,5,6,7,8,9,10,11,12,13,14,0", "Reversible: a rectangle rings with nested boxes."),
    known("HPP Gas", "M0,8,4,12,2,10,9,14,1,6,5,13,3,11,7,15", "Reversible: a gas in which sound travels in circles."),
    known("Sand", "M0,4,8,12,4,12,12,13,8,12,12,14,12,13,14,15", "Grains fall, and slide off one another."),
    known(
        "PCA_4",
        "2PCA4,0,2,4,12,8,5,9,7,1,6,10,11,3,13,14,15",
        "Reversible: up to four particles a cell, which turn as they go.",
    ),
    known("Jelly", "B3/S135|B2/S5", "Two rules by turns, with a small ship at half the speed of light."),
    known("Phoenix", "B24/S|B35/S", "Two rules by turns, under which no cell ever survives."),
    known("Life 4546", "B456/S45L", "One of Carter Bays's Life-like rules on triangles."),
    known("Life 3446", "B456/S34L", "A rule on triangles, rich in small oscillators."),
    known("LifeInvestigator", "LifeInvestigator", "Life with fixed cells that feed or kill their neighbours."),
    known("Rule 45", "W45", "A chaotic one-dimensional rule whose rows are light and dark by turns."),
];

impl Known {
    /// The named rules of every family.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        KNOWN.iter().chain(KNOWN_WITH_STATES).chain(KNOWN_WITH_RANGE).chain(KNOWN_OTHER)
    }

    /// Parses this entry's notation into a rule.
    pub fn rule(&self) -> Rule {
        self.notation.parse().expect("a test reads every known rule")
    }
}

impl Rule {
    /// This rule's entry in the lists of named rules, or `None` if it has no name there. A range rule (one wider than
    /// 3 × 3) matches in whichever notation it was written.
    pub fn known(&self) -> Option<&'static Known> {
        // `outer` converts a range rule to the form in which a cell does not count itself.
        if let Some(rule) = self.range().filter(|_| !self.is_triangular()) {
            static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| KNOWN_WITH_RANGE.iter().map(Known::rule).collect());
            let is_same = |other: &Rule| {
                other
                    .range()
                    .is_some_and(|other| other.neighbourhood == rule.neighbourhood && other.outer() == rule.outer())
            };
            return RULES.iter().position(is_same).map(|index| &KNOWN_WITH_RANGE[index]);
        }
        let notation = self.to_string();
        Known::all().find(|known| known.notation == notation)
    }
}

impl TwoStateRule {
    /// The rule's entry in [`KNOWN`], if it has one.
    pub fn known(&self) -> Option<&'static Known> {
        Rule::from(*self).known()
    }
}
