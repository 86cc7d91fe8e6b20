//! The document beneath the window: its history under any commands, its budget, and its device.

use std::sync::Arc;

use fastrand::Rng;
use glidefield_device as device;
use glidefield_device::Gpu;
use glidefield_engine::{EngineKind, Options, Sample};
use glidefield_format::Fold;
use glidefield_model::{
    BigPoint, Border, Bounds, Cells, Paint, Pattern, Point, Rect, Setting, Soup, Topology, TwoStateRule,
};
use glidefield_render::Camera;
use glidefield_tasks::Start;
use glidefield_testing::boards::{cells_of, evolved};
use glidefield_testing::process::eventually;

use super::pattern_of;
use crate::{
    BrushStroke, Clip, Command, Document, Event, PasteMode, PatternSource, Selected, Setup, Speed, Turn, Viewport,
};

fn soup_on(topology: Topology, side: u64, setup: Setup) -> Document {
    let document = Document::new(setup);
    let soup = Soup { area: Rect::sized(Point::default(), side, side).unwrap(), density: 0.4, seed: 3 };
    let pattern = Pattern::new(Setting { topology, ..Setting::default() }, Cells::new());
    document.send(Command::Open(PatternSource::Made(Box::new(Start {
        pattern,
        soup: Some(soup),
        ..Start::default()
    }))));
    document
}

fn on(kind: EngineKind, gpu: Option<Gpu>) -> Setup {
    Setup { engine: Options { gpu, ..Options::on(kind) }, ..Setup::default() }
}

/// All that must come back exactly.
fn state(document: &Document) -> (Setting, Cells, Option<String>) {
    let pattern = pattern_of(document);
    let tracking = document.status().census.tracking.as_ref().map(|tracking| format!("{tracking:?}"));
    (pattern.setting.clone(), cells_of(&pattern), tracking)
}

#[test(Gpu)]
fn two_documents_on_one_device_do_not_touch_each_other() {
    let open = || soup_on(Topology::Plane, 24, on(EngineKind::Gpu, Some(Gpu::shared().unwrap())));
    let together = [open(), open()];
    let mut randoms = [1, 2].map(Rng::with_seed);
    for _ in 0..40 {
        together.iter().zip(&mut randoms).for_each(|(document, random)| document.send(any_command(random)));
    }
    for (document, seed) in together.into_iter().zip([1, 2]) {
        let (alone, mut random) = (open(), Rng::with_seed(seed));
        (0..40).for_each(|_| alone.send(any_command(&mut random)));
        assert_eq!(state(&document), state(&alone));
        assert_eq!(document.status().undo, alone.status().undo);
    }
}

#[test]
fn a_call_is_answered_in_its_turn_and_a_group_is_undone_as_one() {
    let document = soup_on(Topology::Plane, 24, on(EngineKind::Simd, None));
    let first = state(&document);
    let far = Point::new(500, 500);
    let read = || document.call(move |board| board.read(&Rect::spanning(far, far).into()));
    document.send(Command::Group(Some("Script")));
    document.send(Command::Run(30u8.into()));
    let before = read();
    document.send(Command::Toggle(far.into()));
    let after = read();
    document.send(Command::SetRule(TwoStateRule::GREEN_RED.into()));
    document.send(Command::Group(None));
    assert_eq!([before, after].map(|reply| reply.recv().unwrap().unwrap().count()), [0, 1]);
    let refused = document.call(|board| board.execute(Command::Selection(Selected::Clear)));
    assert_eq!(refused.recv().unwrap().unwrap_err().to_string(), "nothing is selected");

    let last = state(&document);
    document.send(Command::Step);
    document.send(Command::Undo);
    assert_eq!((state(&document), document.status().undo), (last.clone(), Some("Script")));
    document.send(Command::Undo);
    assert_eq!((state(&document), document.status().undo), (first, None));
    document.send(Command::Redo);
    assert_eq!(state(&document), last);
}

fn any_command(random: &mut Rng) -> Command {
    let mut point = || Point::new(random.i64(-6..30), random.i64(-6..30));
    let (cell, other): (Point, BigPoint) = (point(), point().into());
    let (here, seed) = (BigPoint::from(cell), random.u64(..));
    let turn = [Turn::Clockwise, Turn::Anticlockwise, Turn::FlipAcross, Turn::FlipDown][random.usize(..4)];
    let (width, height) = (random.u32(1..40), random.u32(1..40));
    let border = [Border::Dead, Border::Live, Border::Follow { live: false }][random.usize(..3)];
    let boards = [
        Topology::Plane,
        Topology::Wrap64,
        Topology::Torus { width, height },
        Topology::Bounded { width, height, border },
    ];
    let area = Rect::sized(Point::default(), 9, 5).unwrap();
    match random.u8(..28) {
        0 => Command::Toggle(here),
        1 | 2 => Command::Stroke(BrushStroke { from: here, to: other, brush: random.u32(1..5), paint: Paint::Flip }),
        3 => Command::Finish,
        4 | 5 => Command::Select(Some(Bounds::spanning(&here, &other))),
        6 => Command::Selection(Selected::Turn(turn)),
        7 => Command::Selection(Selected::MoveTo(here)),
        8 => Command::Selection(Selected::Fill { density: 0.5, seed }),
        9 => Command::Selection(
            [Selected::Cut, Selected::Clear, Selected::ClearOutside, Selected::Advance][random.usize(..4)].clone(),
        ),
        10 | 11 => {
            let clip = Arc::new(Clip {
                cells: Soup { area, density: 0.5, seed }.cells(),
                area,
                rule: None,
                footing: Default::default(),
            });
            Command::Paste(crate::PlacedPaste {
                clip,
                pose: Default::default(),
                at: here,
                mode: PasteMode::ALL[random.usize(..4)],
            })
        }
        12 => Command::SetRule(TwoStateRule::from_fn(|_| random.bool()).into()),
        13 => Command::SetRule([TwoStateRule::CONWAY, TwoStateRule::GREEN_RED][random.usize(..2)].into()),
        14 => Command::SetBoard(boards[random.usize(..4)]),
        15 => {
            let fold = Fold { x: Some(cell.x), y: random.bool().then_some(cell.y) };
            Command::Transform(crate::Transform::new("Fold", move |cells| glidefield_tasks::fold(cells, fold)))
        }
        16 => Command::Track(random.bool().then_some(cell)),
        17 => [Command::Clear, Command::Random { density: 0.02, seed }].into_iter().nth(random.usize(..2)).unwrap(),
        18 => Command::Step,
        19 | 20 => Command::Run(random.u8(..20).into()),
        21 => Command::StepBack,
        22 => Command::GoTo(random.u8(..45).into()),
        23 => Command::Scrub(random.u8(..20).into()),
        24 => Command::Reset,
        25 | 26 => Command::Undo,
        _ => Command::Redo,
    }
}

/// Sends `command` until the status has nothing more for it to do, and returns each board on the way.
fn to_the_end(document: &Document, forward: bool) -> Vec<(Setting, Cells, Option<String>)> {
    let mut boards = vec![state(document)];
    while if forward { document.status().redo } else { document.status().undo }.is_some() {
        document.send(if forward { Command::Redo } else { Command::Undo });
        boards.push(state(document));
        assert!(boards.len() < 1000, "{:?}", document.events());
    }
    boards
}

fn check_undo_and_redo(setup: &Setup, seed: u64) {
    let (document, mut random) = (soup_on(Topology::Plane, 20, setup.clone()), Rng::with_seed(seed));
    let first = state(&document);
    (0..40).for_each(|_| document.send(any_command(&mut random)));
    let last = state(&document);
    let mut back = to_the_end(&document, false);
    assert_eq!(back.last(), Some(&first), "seed {seed}");
    back.reverse();
    // If the commands ended with an undo, redo goes on past where they left off.
    let forth = to_the_end(&document, true);
    assert_eq!((&forth[..back.len()], &forth[back.len() - 1]), (&back[..], &last), "seed {seed}");
    let panicked = |event: &Event| matches!(event, Event::Failed(crate::DocumentError::Panicked));
    assert!(!document.events().iter().any(panicked), "seed {seed}");
}

#[test]
fn any_commands_undone_to_the_start_and_redone_to_the_end_give_both_boards() {
    for (kind, seeds) in [(EngineKind::Simd, 0..40), (EngineKind::HashLife, 40..50), (EngineKind::Auto, 50..55)] {
        seeds.for_each(|seed| check_undo_and_redo(&on(kind, None), seed));
    }
}

#[test(Gpu)]
fn undo_and_redo_are_exact_on_the_gpu() {
    (0..2).for_each(|seed| check_undo_and_redo(&on(EngineKind::Gpu, Gpu::shared().ok()), seed));
}

#[test]
fn history_stays_within_its_budget_and_what_it_keeps_is_exact() {
    const BUDGET: u64 = 200_000;
    let document = soup_on(
        Topology::Torus { width: 128, height: 128 },
        128,
        Setup { history: BUDGET, ..on(EngineKind::Simd, None) },
    );
    let mut boards = vec![state(&document)];
    for turn in 0..400 {
        document.send(if turn % 3 == 0 {
            Command::Run(5u8.into())
        } else {
            Command::Toggle(Point::new(turn % 128, turn / 4).into())
        });
        boards.push(state(&document));
        assert!(document.status().history_bytes <= BUDGET, "{turn}");
    }
    let kept = to_the_end(&document, false);
    assert!((30..400).contains(&kept.len()), "{}", kept.len());
    assert!(kept.iter().eq(boards.iter().rev().take(kept.len())));
    document.send(Command::Reset);
    let (setting, cells, _) = state(&document);
    assert!(boards.iter().any(|(earlier, its_cells, _)| *earlier == setting && *its_cells == cells));
}

#[test]
fn a_huge_random_board_can_be_given_up() {
    let document = soup_on(Topology::Torus { width: 16_384, height: 16_384 }, 20, on(EngineKind::Simd, None));
    let before = state(&document);
    document.send(Command::Random { density: 0.35, seed: 1 });
    document.send(Command::Stop);
    assert!(state(&document) == before && document.status().undo.is_none());
}

#[test]
fn a_save_does_not_wait_for_an_endless_run_and_an_edit_says_that_it_does() {
    let folder = tempfile::TempDir::new().unwrap();
    let file = folder.path().join("passing.rle");
    let document = soup_on(Topology::Torus { width: 128, height: 128 }, 128, on(EngineKind::Simd, None));
    document.send(Command::SetRule("B2/S".parse().unwrap()));
    document.send(Command::GoTo(u128::MAX.into()));
    eventually("progress", || {
        document.status().progress.as_ref().is_some_and(|shown| shown.operation == crate::Activity::Running)
    });
    document.send(Command::Save(Some(file.clone())));
    eventually("the save", || document.events().iter().any(|event| matches!(event, Event::Saved(_))));
    assert!(glidefield_format::read_path(&file).unwrap().pattern.setting.generation > 0u8.into());

    document.send(Command::Clear);
    let waits = |event: &Event| matches!(event, Event::Notice(text) if text.contains("waits"));
    eventually("the notice", || document.events().iter().any(waits));
    document.send(Command::Stop);
    assert!(state(&document).1.is_empty());
}

/// A device that no other test uses.
fn own_gpu() -> Gpu {
    Gpu::open(&device::instance()).unwrap()
}

#[test(Gpu)]
fn playing_on_the_gpu_moves_no_board_data() {
    const SIDE: u32 = 2048;
    let gpu = own_gpu();
    let document =
        soup_on(Topology::Torus { width: SIDE, height: SIDE }, SIDE.into(), on(EngineKind::Gpu, Some(gpu.clone())));
    document.send(Command::Watch(Viewport {
        drift: None,
        holds_all: false,
        view: Some(Camera::default().view([800.0, 600.0], 0.0)),
        overview: Some(128),
        graph: true,
    }));
    document.settle();
    let before = gpu.traffic();
    document.send(Command::SetSpeed(Speed::Rate(60)));
    document.send(Command::Play);
    eventually("eight generations", || document.status().picture.as_ref().unwrap().setting.generation >= 8u8.into());
    document.send(Command::Pause);
    document.settle();
    let status = document.status();
    assert!(
        [&status.picture, &status.overview]
            .iter()
            .all(|picture| matches!(picture.as_ref().unwrap().sample, Sample::Texture(_)))
    );
    let a_generation = (gpu.traffic() - before) / u64::try_from(&status.setting.generation).unwrap();
    let board = u64::from(SIDE * SIDE / 8);
    assert!(a_generation < board / 20, "{a_generation} bytes a generation");
    pattern_of(&document);
    assert!(gpu.traffic() - before >= board, "a copy of the board does count as traffic");
}

#[test(Gpu)]
fn work_goes_on_after_the_device_is_lost() {
    let gpu = own_gpu();
    let document = soup_on(Topology::Torus { width: 90, height: 70 }, 70, on(EngineKind::Gpu, Some(gpu.clone())));
    document.send(Command::Run(20u8.into()));
    document.send(Command::Toggle(Point::new(4, 4).into()));
    document.send(Command::Run(5u8.into()));
    let before = pattern_of(&document);
    gpu.device.destroy();
    drop(gpu.device.poll(wgpu::PollType::wait_indefinitely()));
    document.send(Command::Step);
    let after = pattern_of(&document);
    let steps = u32::try_from(&after.setting.generation - &before.setting.generation).unwrap();
    assert_eq!((cells_of(&after), document.status().engine), (evolved(&before, steps), EngineKind::Simd));
    assert!(document.events().iter().any(|event| matches!(event, Event::Notice(text) if text.contains("lost"))));

    document.send(Command::SetDevice(own_gpu()));
    document.send(Command::Step);
    assert_eq!((state(&document).1, document.status().engine), (evolved(&after, 1), EngineKind::Gpu));
}

#[test(Gpu)]
fn a_board_that_the_gpu_cannot_take_opens_on_the_cpu() {
    let gpu = own_gpu();
    let document = soup_on(Topology::Plane, 20, on(EngineKind::Gpu, Some(gpu.clone())));
    document.settle();
    gpu.device.destroy();
    drop(gpu.device.poll(wgpu::PollType::wait_indefinitely()));
    document.send(Command::Open(PatternSource::Text(glidefield_testing::files::GLIDER.into())));
    assert_eq!((state(&document).1.count(), document.status().engine), (5, EngineKind::Simd));
}
