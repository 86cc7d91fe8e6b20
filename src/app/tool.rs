//! The tools that the pointer can hold, each with its icon and the action that selects it.

use crate::action::Action;
use crate::icons::Icon;

/// What the pointer does on the board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Tool {
    #[default]
    Pan,
    Draw,
    Erase,
    Line,
    Flood,
    Select,
    Label,
    Arrow,
    Track,
    Fold,
    Pick,
}

impl Tool {
    /// The tools in the order of the toolbar.
    pub(crate) const ALL: [Self; 11] = [
        Self::Pan,
        Self::Draw,
        Self::Erase,
        Self::Line,
        Self::Flood,
        Self::Select,
        Self::Label,
        Self::Arrow,
        Self::Track,
        Self::Fold,
        Self::Pick,
    ];

    /// The icon on this tool's button in the toolbar.
    pub(crate) fn icon(self) -> Icon {
        match self {
            Self::Pan => Icon::PAN,
            Self::Draw => Icon::DRAW,
            Self::Erase => Icon::ERASE,
            Self::Line => Icon::LINE,
            Self::Flood => Icon::FLOOD,
            Self::Select => Icon::SELECT,
            Self::Label => Icon::LABEL,
            Self::Arrow => Icon::ARROW,
            Self::Track => Icon::TRACK,
            Self::Fold => Icon::FOLD,
            Self::Pick => Icon::PICK,
        }
    }

    /// The action that selects this tool.
    pub(crate) fn action(self) -> Action {
        match self {
            Self::Pan => Action::PanTool,
            Self::Draw => Action::DrawTool,
            Self::Erase => Action::EraseTool,
            Self::Line => Action::LineTool,
            Self::Flood => Action::FloodTool,
            Self::Select => Action::SelectTool,
            Self::Label => Action::LabelTool,
            Self::Arrow => Action::ArrowTool,
            Self::Track => Action::TrackTool,
            Self::Fold => Action::FoldTool,
            Self::Pick => Action::PickTool,
        }
    }

    /// The tool after this one among those for everyday use, which Next Tool goes round.
    pub(crate) fn next(self) -> Self {
        match self {
            Self::Pan => Self::Draw,
            Self::Draw => Self::Erase,
            Self::Erase => Self::Line,
            Self::Line => Self::Flood,
            Self::Flood => Self::Select,
            Self::Select | Self::Label | Self::Arrow | Self::Track | Self::Fold | Self::Pick => Self::Pan,
        }
    }

    /// Whether the tool acts on labels, arrows and lines, and not on cells.
    pub(crate) fn annotates(self) -> bool {
        matches!(self, Self::Label | Self::Arrow)
    }

    pub(crate) fn has_brush(self) -> bool {
        matches!(self, Self::Draw | Self::Erase | Self::Line)
    }
}
