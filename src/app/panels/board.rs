//! The Board page: the rule and the border, filling the board, its shape, and its engine. Each change acts at once.

use egui::{ComboBox, DragValue, Ui};
use glidefield_document::{Command, DocumentStatus};
use glidefield_engine::EngineKind;
use glidefield_model::{Border, Join, Topology, TwoStateRule};
use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::puzzle;
use super::rule::RuleForm;
use crate::action::Action;
use crate::rule_name::CONWAYS_LIFE;
use crate::scope::Scope;
use crate::{look, numbers};

#[derive(Clone, Copy, PartialEq)]
enum TopologyChoice {
    Plane,
    Rectangle,
    Torus,
    Wrap64,
    /// One of Golly's bounded grids that this form cannot edit. The user types such a grid as a suffix of the rule.
    Grid,
}

const SHAPES: [(TopologyChoice, &str); 5] = [
    (TopologyChoice::Plane, "Unbounded plane"),
    (TopologyChoice::Rectangle, "Rectangle"),
    (TopologyChoice::Torus, "Torus"),
    (TopologyChoice::Wrap64, "2^64 torus"),
    (TopologyChoice::Grid, "Grid of the rule"),
];
/// The side, in cells, that a board gets when it is given edges, unless its pattern needs more.
const FIRST_SIDE: u32 = 512;
/// The least room, in cells, that is left between the pattern and each new edge.
const LEAST_MARGIN: u32 = 128;

/// What lies beyond the board's edge.
#[derive(Clone, Copy, PartialEq)]
enum Beyond {
    /// The board has no edge.
    Nothing,
    /// Another of the board's edges.
    Wraps,
    Border(Border),
}

impl Beyond {
    fn of(topology: &Topology) -> Self {
        match topology {
            Topology::Plane => Self::Nothing,
            // A border that follows the rule is the same choice, whether it is live now or dead.
            Topology::Bounded { border: Border::Follow { .. }, .. } => Self::Border(Border::Follow { live: false }),
            Topology::Bounded { border, .. } => Self::Border(*border),
            _ if topology.join() == Join::Plane => Self::Border(Border::Dead),
            _ => Self::Wraps,
        }
    }

    /// The board of this `size` that has this beyond its edge.
    fn topology(self, [width, height]: [u32; 2]) -> Topology {
        match self {
            Self::Nothing => Topology::Plane,
            Self::Wraps => Topology::Torus { width, height },
            Self::Border(border) => Topology::Bounded { width, height, border },
        }
    }
}

/// The board's width and height. A side that is unbounded gets a length that holds the pattern with a margin.
fn size_of(status: &DocumentStatus) -> [u32; 2] {
    let (width, height) = status.setting.topology.size();
    let bounds = status.census.bounds.as_ref();
    let holding = |side: Option<&BigUint>| {
        let needed = side.map_or(0, |side| side.to_u32().unwrap_or(u32::MAX));
        let needed = needed.saturating_add(2 * LEAST_MARGIN.max(needed / 8));
        // An even side suits every lattice.
        needed.saturating_add(needed % 2).clamp(FIRST_SIDE, Topology::MAX_SIDE)
    };
    [
        width.unwrap_or_else(|| holding(bounds.map(|bounds| &bounds.width))),
        height.unwrap_or_else(|| holding(bounds.map(|bounds| &bounds.height))),
    ]
}

#[derive(Default)]
pub(super) struct BoardForm {
    /// The size in the fields while one is being dragged. It is sent on release, since a small size on the way would
    /// crop the pattern.
    dragged_size: Option<[u32; 2]>,
}

/// Shows a labelled drop-down list that sets `value`. Only the first `offered` of `choices` can be picked. The rest
/// just give a name to a value that was set elsewhere.
fn choice<T: Copy + PartialEq>(ui: &mut Ui, label: &str, value: &mut T, choices: &[(T, &str)], offered: usize) {
    let shown = choices.iter().find(|(choice, _)| choice == value).map_or("", |(_, name)| name);
    look::row(ui, label, |ui| {
        ComboBox::from_id_salt(label).width(186.0).selected_text(shown).show_ui(ui, |ui| {
            for &(choice, name) in &choices[..offered] {
                ui.selectable_value(value, choice, name);
            }
        });
    });
}

/// Shows the Board page of the side panel: any puzzle, the rule, the buttons that fill the board, its shape and its
/// engine.
pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui, form: &mut BoardForm, rule_form: &mut RuleForm) {
    puzzle::card(scope, ui);
    look::section(ui, "Rule");
    choose_rule(scope, ui);
    rule_form.field(scope, ui);
    look::section(ui, "Border");
    choose_border(scope, ui);

    look::section(ui, "Cells");
    ui.horizontal(|ui| {
        let mut button = |text, action, width| scope.bind(ui.add_sized([width, 26.0], egui::Button::new(text)), action);
        button("Reset Random", Action::Random, 118.0);
        button("Clear", Action::Clear, 73.0);
        button("Open…", Action::Open, 73.0);
    });
    look::row(ui, "Density", |ui| {
        let mut percent = (scope.settings.density * 100.0).round() as u8;
        ui.spacing_mut().slider_width = 128.0;
        let value = ui.add_sized([52.0, 24.0], DragValue::new(&mut percent).range(0..=100).suffix("%"));
        let slider = ui.add(egui::Slider::new(&mut percent, 0..=100).show_value(false));
        if (value | slider).on_hover_text("The share of live cells in a random fill").changed() {
            scope.settings.density = f64::from(percent) / 100.0;
        }
    });
    look::section(ui, "Shape");
    board_form(scope, ui, form);
    look::section(ui, "Engine");
    engine_choice(scope, ui);
}

/// Shows the buttons for Conway's Life and Green vs. Red, and one that opens the table of any other rule.
fn choose_rule(scope: &mut Scope<'_>, ui: &mut Ui) {
    let own = scope.status.setting.rule.two_states().and_then(|rule| match rule {
        _ if rule == TwoStateRule::CONWAY => Some(Action::Conway),
        _ if rule == TwoStateRule::GREEN_RED => Some(Action::GreenRed),
        _ => None,
    });
    let rules =
        [(Action::Conway, CONWAYS_LIFE), (Action::GreenRed, "Green vs. Red"), (Action::EditTable, "512 table…")];
    if let Some(action) = look::segments(ui, own, &rules) {
        scope.request(action);
    }
}

/// Shows the buttons that choose what lies beyond the board's edge. A board that has no edge is given one.
fn choose_border(scope: &mut Scope<'_>, ui: &mut Ui) {
    let own = Beyond::of(&scope.status.setting.topology);
    let choices = [
        (Beyond::Nothing, "None"),
        (Beyond::Wraps, "Wraps"),
        (Beyond::Border(Border::Dead), "Dead"),
        (Beyond::Border(Border::Live), "Live"),
        (Beyond::Border(Border::Follow { live: false }), "By rule"),
    ];
    if let Some(chosen) = look::segments(ui, Some(own), &choices).filter(|&chosen| chosen != own) {
        scope.request(Command::SetBoard(chosen.topology(size_of(scope.status))));
    }
}

/// Shows the list of topologies, and the size of a rectangle or a torus.
fn board_form(scope: &mut Scope<'_>, ui: &mut Ui, form: &mut BoardForm) {
    let topology = scope.status.setting.topology;
    let size = size_of(scope.status);
    let own = match topology {
        Topology::Plane => TopologyChoice::Plane,
        Topology::Bounded { .. } => TopologyChoice::Rectangle,
        Topology::Torus { .. } => TopologyChoice::Torus,
        Topology::Wrap64 => TopologyChoice::Wrap64,
        _ => TopologyChoice::Grid,
    };
    let mut chosen = own;
    // The list offers only the first 4 of `SHAPES`. The fifth stands for one of Golly's bounded grids, which the user
    // types as a suffix of the rule.
    choice(ui, "Topology", &mut chosen, &SHAPES, 4);
    if chosen != own {
        scope.request(Command::SetBoard(match chosen {
            TopologyChoice::Plane => Topology::Plane,
            TopologyChoice::Rectangle => Beyond::Border(Border::Dead).topology(size),
            TopologyChoice::Torus => Beyond::Wraps.topology(size),
            TopologyChoice::Wrap64 => Topology::Wrap64,
            TopologyChoice::Grid => topology,
        }));
    }
    if !matches!(own, TopologyChoice::Rectangle | TopologyChoice::Torus) {
        return;
    }
    let [mut width, mut height] = form.dragged_size.take().unwrap_or(size);
    let fields = look::row(ui, "Size", |ui| {
        let side = |ui: &mut Ui, value: &mut u32, name: &str| {
            ui.name_inputs(name, |ui| ui.add_sized([83.0, 24.0], look::number(value).range(1..=Topology::MAX_SIDE)))
        };
        let height = side(ui, &mut height, "Height");
        ui.weak("×");
        height | side(ui, &mut width, "Width")
    });
    if fields.dragged() {
        form.dragged_size = Some([width, height]);
    } else if [width, height] != size {
        scope.request(Command::SetBoard(Beyond::of(&topology).topology([width, height])));
    }
}

/// Shows the drop-down list that chooses the engine, and the memory that the board and its undo history take.
fn engine_choice(scope: &mut Scope<'_>, ui: &mut Ui) {
    let status = scope.status;
    // `status.pinned` is the engine that the user chose, which may be `Auto`, and `status.engine` is the engine that is
    // running.
    let auto = if status.pinned == EngineKind::Auto { format!("auto, now {}", status.engine) } else { "auto".into() };
    let name = |&kind: &EngineKind| (kind, if kind == EngineKind::Auto { &*auto } else { kind.name() });
    let names: Vec<_> = EngineKind::ALL.iter().map(name).collect();
    let mut kind = status.pinned;
    choice(ui, "Run on", &mut kind, &names, names.len());
    if kind != status.pinned {
        scope.request(Command::SetEngine(kind));
    }
    let [board, history] = [status.engine_bytes, status.history_bytes].map(numbers::mebibytes);
    look::note(ui, format!("The board takes {board}, and undo {history}."));
}
