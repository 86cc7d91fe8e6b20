//! What the user has asked to find, and the problem that it makes of a board.

use std::sync::Arc;

use glidefield_document::Clip;
use glidefield_find::{
    FindError, Goal, Listing, Parent, Periodic, Piece, Placements, Problem, StillLife, Symmetry, Traffic,
    UNKNOWN_STATE, plain_rule,
};
use glidefield_model::{Pattern, Point, Setting};

use super::source::Source;
use crate::action::Action;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Placements,
    Parent,
    StillLife,
    Periodic,
    /// Not a search: the lanes and timings of the spaceships that go in and come out.
    Ships,
}

impl Kind {
    /// The action that starts a search of this kind.
    pub(crate) fn action(self) -> Action {
        match self {
            Self::Placements => Action::FindPlacements,
            Self::Parent => Action::FindParent,
            Self::StillLife => Action::FindStillLife,
            Self::Periodic => Action::FindPeriodic,
            Self::Ships => Action::MeasureShips,
        }
    }

    /// The most finds that are listed.
    pub(super) fn limit(self) -> u64 {
        match self {
            Self::Placements => 2000,
            Self::Periodic => 100,
            Self::Parent | Self::StillLife | Self::Ships => 8,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PieceChoice {
    /// The paste that was last in hand.
    Held,
    Catalysts,
    Gliders,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GoalChoice {
    /// A spaceship should leave nothing, and any other piece should survive.
    Usual,
    Survives,
    Recovers,
    Clears,
    /// The object that is typed in the form should be left.
    Leaves,
    Ship,
    Reacts,
}

#[derive(Clone)]
pub(crate) struct FindForm {
    pub kind: Kind,
    /// The paste that was in hand when placements were last sought with one.
    pub held: Option<Arc<Clip>>,
    /// That paste as it was copied, before it was turned or advanced.
    pub copied: Option<Arc<Clip>>,
    pub piece: PieceChoice,
    pub goal: GoalChoice,
    /// The name or apgcode of the object that a placement should leave.
    pub object: String,
    /// The generation at which a placement is judged.
    pub judged_at: u64,
    pub generations_back: u32,
    pub parent_margin: u32,
    pub still_life_margin: u32,
    pub period: u32,
    pub displacement: Point,
    pub symmetry: Symmetry,
    /// How long a reaction is run before its spaceships are measured.
    pub measured_at: u64,
}

impl Default for FindForm {
    fn default() -> Self {
        Self {
            kind: Kind::default(),
            held: None,
            copied: None,
            piece: PieceChoice::Catalysts,
            goal: GoalChoice::Usual,
            object: "block".into(),
            judged_at: Placements::GENERATIONS,
            generations_back: 1,
            parent_margin: Parent::MARGIN,
            still_life_margin: StillLife::MARGIN,
            period: 2,
            displacement: Point::default(),
            symmetry: Symmetry::default(),
            measured_at: Traffic::GENERATIONS,
        }
    }
}

/// `pattern` without its marks, unless some cells are painted as unknown. So a board that is merely shown in History is
/// searched like any other.
fn painted(pattern: &Pattern) -> Result<Pattern, FindError> {
    let states = pattern.body.state_counts();
    if states.contains_key(&UNKNOWN_STATE) || states.contains_key(&glidefield_model::Rule::BOUNDARY) {
        return Ok(pattern.clone());
    }
    Ok(pattern.clone().without_marks()?)
}

impl FindForm {
    /// Whether the selection of `source` is meant to be searched. For placements, one that is empty, or that holds just
    /// what was pasted, is only left over from cutting or copying the piece.
    pub(super) fn wants_selection(&self, source: &Source) -> bool {
        if self.kind != Kind::Placements {
            return true;
        }
        let copied = self.copied.as_ref().filter(|_| self.piece == PieceChoice::Held);
        source.pattern.body.bounds().is_some() && !copied.is_some_and(|clip| source.is_origin_of(clip))
    }

    /// The problem that this form makes of `source`, or `None` if it asks only for spaceships to be measured.
    pub(super) fn problem(&self, source: &Source) -> Result<Option<Problem>, FindError> {
        let pattern = &source.pattern;
        // With no cells, these searches would be made around the origin, far from where the user is looking.
        if matches!(self.kind, Kind::Parent | Kind::StillLife) && pattern.body.bounds().is_none() {
            return Err(FindError::Refused("the pattern has no live cells".into()));
        }
        // A paste cannot change the background.
        let setting = &pattern.setting;
        let alternates = setting.rule.next_uniform(setting.background) != setting.background;
        if self.kind == Kind::Parent && alternates && self.generations_back % 2 == 1 {
            return Err(FindError::Refused(
                "the background alternates, so go back an even number of generations".into(),
            ));
        }
        Ok(Some(match self.kind {
            Kind::Placements => Problem::Placements(self.placements(pattern)?),
            Kind::Parent => Problem::Parent(Parent {
                child: pattern.clone(),
                generations: self.generations_back,
                margin: self.parent_margin,
            }),
            Kind::StillLife => {
                Problem::StillLife(StillLife { drawing: painted(pattern)?, margin: self.still_life_margin })
            }
            Kind::Periodic => {
                let Some(area) = source.selection else {
                    return Err(FindError::Refused("select the box to search in, by dragging with Shift".into()));
                };
                Problem::Periodic(Periodic {
                    known: painted(pattern)?,
                    corner: Some(area.min),
                    width: area.width() as u32,
                    height: area.height() as u32,
                    period: self.period,
                    displacement: self.displacement,
                    symmetry: self.symmetry,
                })
            }
            Kind::Ships => return Ok(None),
        }))
    }

    fn placements(&self, board: &Pattern) -> Result<Placements, FindError> {
        let piece = match (self.piece, &self.held) {
            (PieceChoice::Held, Some(clip)) => {
                let setting = Setting { rule: clip.rule.clone().unwrap_or_default(), ..Setting::default() };
                Piece::of(&Pattern::new(setting, clip.cells.clone()))?
            }
            (PieceChoice::Gliders, _) => Piece::Gliders,
            _ => Piece::Catalysts,
        };
        let goal = match self.goal {
            GoalChoice::Usual if piece.moves(&plain_rule(&board.setting)?) => Goal::Clears,
            GoalChoice::Usual | GoalChoice::Survives => Goal::Survives,
            GoalChoice::Recovers => Goal::Recovers,
            GoalChoice::Clears => Goal::Clears,
            GoalChoice::Leaves => Goal::Leaves(self.object.trim().into()),
            GoalChoice::Ship => Goal::Ship,
            GoalChoice::Reacts => Goal::Reacts,
        };
        Ok(Placements {
            board: board.clone(),
            pieces: vec![piece],
            goal,
            generations: self.judged_at,
            contact_by: None,
            listing: Listing::EachReaction,
        })
    }
}
