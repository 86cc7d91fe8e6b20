//! What engines promise beyond the right cells: memory, traffic, limits, far generations and pictures.

use std::time::Duration;

use glidefield_device::Gpu;
use glidefield_model::*;
use glidefield_testing::boards::{picture, soup};
use num_bigint::{BigInt, BigUint};

use super::conformance::{GLIDER, cells_of};
use crate as engine;
use crate::{Budget, Cancel, Edit, Engine, EngineError, EngineKind, Options, Sample, View, advance_by};

const ACORN: &str = ".o...../...o.../oo..ooo";

fn board(topology: Topology, cells: Cells, options: &Options) -> Box<dyn Engine> {
    engine::open(&Pattern::new(Setting { topology, ..Setting::default() }, cells), options).unwrap()
}

fn big(exponent: u32) -> BigUint {
    BigUint::from(1u8) << exponent
}

/// A run in which the budget is always spent, with an edit while a pass is half done.
fn stutter(options: &Options) -> (Cells, Option<BigUint>) {
    let mut engine = board(Topology::Torus { width: 6001, height: 3000 }, Cells::new(), options);
    engine.edit(&Edit::Soup(soup(0, 0, 6001, 3000, 4))).unwrap();
    engine.track(Some(Point::new(77, 5))).unwrap();
    for leg in [16u32, 16, 3] {
        // The pass that is in hand is given up, by a change that changes nothing.
        let mut left =
            leg - u32::try_from(engine.advance(&leg.into(), &Budget::lasting(Duration::ZERO)).unwrap()).unwrap();
        engine.edit(&Edit::Paint { origin: BigPoint::default(), cells: Cells::new(), paint: Paint::Set }).unwrap();
        while left > 0 {
            left -= u32::try_from(engine.advance(&left.into(), &Budget::lasting(Duration::ZERO)).unwrap()).unwrap();
        }
    }
    (cells_of(&mut *engine), engine.tracked().unwrap())
}

fn smooth() -> (Cells, Option<BigUint>) {
    let options = Options { threads: Some(1), ..Options::on(EngineKind::Simd) };
    let mut engine = board(Topology::Torus { width: 6001, height: 3000 }, soup(0, 0, 6001, 3000, 4).cells(), &options);
    engine.track(Some(Point::new(77, 5))).unwrap();
    advance_by(&mut *engine, 35u8).unwrap();
    (cells_of(&mut *engine), engine.tracked().unwrap())
}

#[test]
fn threads_and_pauses_do_not_change_a_large_board() {
    for threads in [1, 3] {
        assert!(stutter(&Options { threads: Some(threads), ..Options::on(EngineKind::Simd) }) == smooth());
    }
}

#[test(Gpu)]
fn gpu_passes_in_parts_match_simd() {
    assert!(stutter(&Options::on(EngineKind::Gpu)) == smooth());
}

/// Whether each pixel shows anything.
fn lit(sample: Sample) -> Vec<bool> {
    let texture = match sample {
        Sample::Bytes(bytes) => return bytes.into_iter().map(|share| share != 0).collect(),
        Sample::Colours(_) => unreachable!("these boards have two states"),
        Sample::Texture(texture) => texture,
    };
    let gpu = Gpu::shared().unwrap();
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(texture.width() * 2), ..Default::default() };
    let copy = |encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer| {
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            texture.size(),
        );
    };
    let (encoder, bytes) =
        (gpu.device.create_command_encoder(&Default::default()), texture.width() * texture.height() * 2);
    gpu.read_back(encoder, bytes.into(), copy, |shares| shares.chunks(2).map(|share| share != [0, 0]).collect())
        .unwrap()
}

fn samples_show_every_cell(kind: EngineKind) {
    let grid = Topology::Grid(Grid { width: 100_001, height: 999, join: Join::Plane });
    for (topology, centre) in [(Topology::Plane, 0), (Topology::Wrap64, i64::MIN), (grid, 0)] {
        let mut cells = soup(-40, -30, 70, 50, 1).cells();
        cells.paint(&picture(GLIDER).translated(5000, 300), Paint::Set);
        let pattern = Pattern::new(Setting { topology, ..Setting::default() }, cells.translated(centre, centre));
        let Ok(mut engine) = engine::open(&pattern, &Options::on(kind)) else {
            assert_eq!((kind, topology), (EngineKind::HashLife, grid));
            continue;
        };
        for shift in [0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 40] {
            let corner = (BigInt::from(centre) >> shift) - 64;
            let view =
                View { origin: BigPoint { x: BigInt::clone(&corner), y: corner }, shift, width: 128, height: 128 };
            let shown: Cells = (0..)
                .zip(lit(engine.sample(&view).unwrap()))
                .filter(|pixel| pixel.1)
                .map(|(at, _)| Point::new(at % 128 - 64, at / 128 - 64))
                .collect();
            let wanted = cells
                .iter()
                .map(|cell| Point::new(cell.x >> shift, cell.y >> shift))
                .collect::<Cells>()
                .cropped(&soup(-64, -64, 128, 128, 0).area);
            // Far out, a cell may show in a pixel nearby.
            let slack = i64::from(shift >= 3);
            let near = |pixel: Point, others: &Cells| {
                Rect { min: pixel.offset(-slack, -slack), max: pixel.offset(slack, slack) }
                    .points()
                    .any(|other| others.contains(other))
            };
            assert!(
                wanted.iter().all(|pixel| near(pixel, &shown)) && shown.iter().all(|pixel| near(pixel, &wanted)),
                "{kind} {topology:?} {shift}: {shown:?}"
            );
        }
    }
}

#[test]
fn cpu_samples_show_every_cell_at_every_scale() {
    for kind in [EngineKind::Reference, EngineKind::Simd, EngineKind::HashLife] {
        samples_show_every_cell(kind);
    }
}

#[test(Gpu)]
fn gpu_samples_show_every_cell_at_every_scale() {
    samples_show_every_cell(EngineKind::Gpu);
}

#[test]
fn a_board_at_rest_reaches_any_generation() {
    for kind in [EngineKind::Simd, EngineKind::HashLife] {
        let mut engine = board(Topology::Plane, picture("ooo"), &Options::on(kind));
        engine.track(Some(Point::new(0, 0))).unwrap();
        advance_by(&mut *engine, big(90)).unwrap();
        assert_eq!(engine.tracked().unwrap(), Some(big(89) + 1u8));
    }
    let mut engine = board(Topology::Plane, picture("ooo"), &Options::on(EngineKind::Simd));
    advance_by(&mut *engine, big(90) + 1u8).unwrap();
    assert_eq!(
        (cells_of(&mut *engine), &engine.setting().generation),
        (picture("o/o/o").translated(1, -1), &(big(90) + 1u8))
    );
}

#[test]
fn hashlife_is_exact_past_64_bits() {
    let mut engine = board(Topology::Plane, picture(GLIDER), &Options::on(EngineKind::HashLife));
    advance_by(&mut *engine, big(100) + 12u8).unwrap();
    let far = BigInt::from(big(98) + 3u8);
    let bounds = Bounds { x: far.clone(), y: far, width: 3u8.into(), height: 3u8.into() };
    assert_eq!(engine.bounds().unwrap(), Some(bounds.clone()));
    assert_eq!(engine.read(&bounds).unwrap(), picture(GLIDER));
    let view = View { origin: bounds.origin(), shift: 0, width: 3, height: 1 };
    assert_eq!(lit(engine.sample(&view).unwrap()), [false, true, false]);
    engine.edit(&Edit::Paint { origin: bounds.origin(), cells: picture("oo"), paint: Paint::Flip }).unwrap();
    assert_eq!(engine.read(&bounds).unwrap(), picture("o../..o/ooo"));
    engine.edit(&Edit::Clear(Bounds { x: 0.into(), y: 0.into(), width: big(200), height: big(98) + 5u8 })).unwrap();
    assert_eq!(engine.differing().unwrap(), 3u8.into());
}

#[test]
fn hashlife_laps_the_largest_torus() {
    let mut engine = board(Topology::Wrap64, picture(GLIDER), &Options::on(EngineKind::HashLife));
    advance_by(&mut *engine, big(80) + big(65) - 4u8).unwrap();
    assert_eq!(cells_of(&mut *engine), picture(GLIDER).translated(i64::MAX, i64::MAX));
}

#[test]
fn hashlife_under_a_small_cap_collects_or_refuses_whole() {
    let start = soup(0, 0, 300, 300, 9).cells();
    let mut exact = board(Topology::Plane, start.clone(), &Options::on(EngineKind::Simd));
    let mut tight =
        board(Topology::Plane, start, &Options { memory: Some(256 << 10), ..Options::on(EngineKind::HashLife) });
    advance_by(&mut *exact, 3000u32).unwrap();
    advance_by(&mut *tight, 3000u32).unwrap();
    assert!(cells_of(&mut *tight) == cells_of(&mut *exact) && tight.memory() <= 256 << 10);

    // Seeds grows without end, and never repeats itself.
    let seeds = TwoStateRule::totalistic(0b100, 0);
    tight.set_rule(seeds.into()).and(exact.set_rule(seeds.into())).unwrap();
    let error = advance_by(&mut *tight, 1_000_000u32).unwrap_err();
    assert!(error.to_string().contains("memory cap of 256 KiB is too small"), "{error}");
    advance_by(&mut *exact, &tight.setting().generation - 3000u32).unwrap();
    assert!(cells_of(&mut *tight) == cells_of(&mut *exact));
}

#[test]
fn a_cancelled_jump_leaves_a_whole_generation() {
    let start = soup(0, 0, 700, 700, 2).cells();
    let (cancel, mut engine) =
        (Cancel::default(), board(Topology::Plane, start.clone(), &Options::on(EngineKind::HashLife)));
    cancel.cancel();
    let mut pauses = 0;
    while engine.setting().generation < 200u8.into() {
        pauses +=
            u32::from(engine.advance(&big(40), &Budget::default().cancelled_by(&cancel)).unwrap() == BigUint::ZERO);
    }
    let mut exact = board(Topology::Plane, start, &Options::on(EngineKind::Simd));
    advance_by(&mut *exact, engine.setting().generation.clone()).unwrap();
    assert!(pauses > 10 && cells_of(&mut *engine) == cells_of(&mut *exact));
}

#[test]
fn auto_takes_far_targets_and_far_cells_to_hashlife() {
    let mut engine = board(Topology::Plane, picture(ACORN), &Options::default());
    advance_by(&mut *engine, big(70)).unwrap();
    assert_eq!((engine.kind(), engine.differing().unwrap()), (EngineKind::HashLife, 633u32.into()));

    let at_the_end = picture(GLIDER).translated(i64::MAX - 3, 0);
    let refused = advance_by(&mut *board(Topology::Plane, at_the_end.clone(), &Options::on(EngineKind::Simd)), 40u8);
    assert!(matches!(refused, Err(EngineError::Unsupported { .. })));
    let mut engine = board(Topology::Plane, at_the_end, &Options::default());
    advance_by(&mut *engine, 40u8).unwrap();
    assert_eq!(engine.bounds().unwrap().unwrap().x, BigInt::from(i64::MAX) + 7);
}

#[test]
fn a_dense_board_that_outgrows_the_cap_is_not_copied_to_hashlife() {
    let capped = |kind| Options { memory: Some(3 << 20), ..Options::on(kind) };
    let seeds = Setting { rule: TwoStateRule::totalistic(0b100, 0).into(), ..Setting::default() };
    let pattern = Pattern::new(seeds, soup(0, 0, 2800, 2800, 1).cells());
    let refusal = engine::open(&pattern, &Options { memory: Some(1 << 20), ..Options::on(EngineKind::HashLife) }).err();
    assert!(matches!(refusal, Some(EngineError::Memory { .. })), "{refusal:?}");

    let mut engine = engine::open(&pattern, &capped(EngineKind::Auto)).unwrap();
    let refusal = advance_by(&mut *engine, 5000u32);
    assert!(matches!(refusal, Err(EngineError::Memory { engine: EngineKind::Simd, .. })), "{refusal:?}");
    let mut twin = engine::open(&pattern, &Options::on(EngineKind::Simd)).unwrap();
    advance_by(&mut *twin, engine.setting().generation.clone()).unwrap();
    assert_eq!((engine.kind(), cells_of(&mut *engine)), (EngineKind::Simd, cells_of(&mut *twin)));
}

#[test]
fn auto_gives_hashlife_a_sparse_board_that_outgrows_the_cap() {
    // Each glider starts within one tile, and then needs four.
    let gliders: Cells =
        (0..1500).flat_map(|at| picture(GLIDER).translated(256 * at + 30, 30).iter().collect::<Vec<_>>()).collect();
    let capped = |kind| Options { memory: Some(4 << 20), ..Options::on(kind) };
    assert!(advance_by(&mut *board(Topology::Plane, gliders.clone(), &capped(EngineKind::Simd)), 200u8).is_err());
    let mut engine = board(Topology::Plane, gliders.clone(), &capped(EngineKind::Auto));
    advance_by(&mut *engine, 200u8).unwrap();
    assert_eq!((engine.kind(), cells_of(&mut *engine)), (EngineKind::HashLife, gliders.translated(50, 50)));
}

#[test(Gpu)]
fn the_gpu_sees_a_board_at_rest_after_freeing_tiles() {
    // Diehard vanishes, and a block stays. The odd pass swaps the two copies of the freed tiles' status.
    let mut cells = picture("......o./oo....../.o...ooo").translated(60, 100);
    cells.paint(&picture("oo/oo").translated(1000, 100), Paint::Set);
    let mut early = board(Topology::Plane, cells, &Options::on(EngineKind::Simd));
    advance_by(&mut *early, 26u8).unwrap();
    let mut engine = board(Topology::Plane, cells_of(&mut *early), &Options::on(EngineKind::Gpu));
    [200u8, 1].into_iter().for_each(|leg| advance_by(&mut *engine, leg).unwrap());
    // A spent budget allows one submission, so a failure cannot hang.
    let arrived = (0..50).any(|_| engine.advance(&big(60), &Budget::lasting(Duration::ZERO)).unwrap() == big(60));
    assert!(arrived && engine.differing().unwrap() == 4u8.into());
}

#[test(Gpu)]
fn the_gpu_skips_the_laps_of_a_cycle() {
    // The glider laps this torus every 1,200 generations, and 2^90 leaves 1,024 over.
    let torus = Topology::Torus { width: 150, height: 100 };
    let [mut gpu, mut simd] =
        [EngineKind::Gpu, EngineKind::Simd].map(|kind| board(torus, picture(GLIDER), &Options::on(kind)));
    advance_by(&mut *gpu, 1100u32).unwrap();
    assert!(!gpu.may_repeat());
    advance_by(&mut *gpu, big(90) - 1100u32).unwrap();
    advance_by(&mut *simd, big(90) % 1200u32).unwrap();
    assert_eq!(cells_of(&mut *gpu), cells_of(&mut *simd));
}

#[test(Gpu)]
fn tiles_along_a_seam_sleep_and_wake() {
    // A board with few tiles is seen to be at rest only if they all sleep. Then a glider comes round to the block.
    let (torus, mut cells) = (Topology::Torus { width: 100_001, height: 100_003 }, picture("oo/oo").translated(0, 3));
    cells.paint(&picture("oo/oo").translated(99_999, 99_999), Paint::Set);
    let mut engines = [EngineKind::Gpu, EngineKind::Simd].map(|kind| board(torus, cells.clone(), &Options::on(kind)));
    for engine in &mut engines {
        assert_eq!(engine.advance(&big(70), &Budget::lasting(Duration::from_secs(100))).unwrap(), big(70));
        let origin = Point::new(99_941, 99_948).into();
        engine.edit(&Edit::Paint { origin, cells: picture(GLIDER), paint: Paint::Set }).unwrap();
        advance_by(&mut **engine, 640u32).unwrap();
    }
    let [gpu, simd] = engines.each_mut().map(|engine| cells_of(&mut **engine));
    assert!(gpu == simd && !gpu.contains(Point::new(99_999, 99_999)), "{gpu:?}");
}

#[test(Gpu)]
fn a_wide_margin_keeps_ahead_of_the_fastest_growth() {
    // Under this rule a cell sends copies of itself every way at the speed of light, and leaves room between them.
    let setting = Setting { rule: "B1357/S02468".parse().unwrap(), ..Setting::default() };
    for topology in [Topology::Plane, Topology::Torus { width: 1_000_001, height: 1500 }] {
        let pattern = Pattern::new(Setting { topology, ..setting.clone() }, picture("o").translated(700, 700));
        let [gpu, simd] = [EngineKind::Gpu, EngineKind::Simd].map(|kind| {
            let mut engine = engine::open(&pattern, &Options::on(kind)).unwrap();
            [700u32, 1, 323].into_iter().for_each(|leg| advance_by(&mut *engine, leg).unwrap());
            cells_of(&mut *engine)
        });
        assert!(gpu == simd, "{topology:?}");
    }
}

#[test(Gpu)]
fn auto_moves_a_tracked_board_to_the_gpu_and_back() {
    let mut options = Options { gpu: Gpu::shared().ok(), ..Options::default() };
    options.tuning.any_adapter = true;
    let mut engines =
        [options, Options::on(EngineKind::Simd)].map(|options| board(Topology::Plane, picture("ooo"), &options));
    engines.iter_mut().for_each(|engine| engine.track(Some(Point::new(0, 0))).unwrap());
    let mut kinds = Vec::new();
    let vast = soup(100, 100, 2200, 2200, 1);
    for edit in [
        Edit::cell(Point::new(50, 0), Paint::Set),
        Edit::Soup(vast),
        Edit::Clear(soup(20, 20, 9000, 9000, 0).area.into()),
    ] {
        engines.iter_mut().for_each(|engine| engine.edit(&edit).unwrap());
        kinds.push(engines[0].kind());
        engines.iter_mut().for_each(|engine| advance_by(&mut **engine, 33u8).unwrap());
    }
    // That the board has shrunk is noticed at a later checkpoint.
    for _ in 0..100_000 {
        if engines[0].kind() == EngineKind::Gpu {
            engines.iter_mut().for_each(|engine| advance_by(&mut **engine, 64u8).unwrap());
        }
    }
    assert_eq!([kinds[0], kinds[1], engines[0].kind()], [EngineKind::Simd, EngineKind::Gpu, EngineKind::Simd]);
    let [auto, simd] = engines.each_mut().map(|engine| (cells_of(&mut **engine), engine.tracked().unwrap()));
    assert_eq!(auto, simd);
}

/// The function as `docs/engines.md` states it, one cell at a time. Users rely on a seed giving the same soup for good.
#[test]
fn soups_are_the_documented_function() {
    let mix = |v: u32| {
        let v = (v ^ v >> 16).wrapping_mul(0x7feb_352d);
        let v = (v ^ v >> 15).wrapping_mul(0x846c_a68b);
        v ^ v >> 16
    };
    let soup = Soup { density: 0.3, ..soup(-5, 9, 200, 200, 0x1234_5678_9abc) };
    let key = mix(soup.seed as u32 ^ 0x9e37_79b9);
    let live = |cell: &Point| {
        let (x, y) = ((cell.x + 5) as u32, (cell.y - 9) as u32);
        let row = mix(y ^ mix((soup.seed >> 32) as u32 ^ key));
        let place = mix(mix((x / 32) ^ key).wrapping_add(row));
        let threshold = (0.3 * f64::from(1 << 24)).round() as u32;
        (0..24).fold(false, |live, digit: u32| {
            let coin = mix(place ^ row.wrapping_add(digit.wrapping_mul(0x9e37_79b9))) >> (x % 32) & 1 == 1;
            if threshold >> digit & 1 == 1 { live || coin } else { live && coin }
        })
    };
    assert_eq!(soup.cells(), soup.area.points().filter(live).collect());
    assert!((11_600..12_400).contains(&soup.cells().count()));
}

#[test(Gpu)]
fn playing_on_the_gpu_moves_no_board_data() {
    // A device of its own, so that no other test's traffic is counted.
    let gpu = Gpu::open(&glidefield_device::instance()).unwrap();
    let options = Options { gpu: Some(gpu.clone()), ..Options::on(EngineKind::Gpu) };
    let (side, frames) = (2048, 10);
    let board_bytes = side * side / 8;
    for topology in [Topology::Plane, Topology::Torus { width: side as u32, height: side as u32 }] {
        let before = gpu.traffic();
        let mut engine = board(topology, Cells::new(), &options);
        engine.edit(&Edit::Soup(soup(0, 0, side, side, 1))).unwrap();
        for _ in 0..frames {
            advance_by(&mut *engine, 2u8).unwrap();
            assert!(engine.differing().unwrap() > 0u8.into());
            let view = View { origin: BigPoint::default(), shift: 3, width: 256, height: 256 };
            assert!(matches!(engine.sample(&view).unwrap(), Sample::Texture(_)));
        }
        let playing = gpu.traffic() - before;
        assert!(playing / frames < board_bytes / 50, "{playing} bytes");
        engine.snapshot().unwrap();
        assert!(gpu.traffic() - before - playing >= board_bytes, "the count must see board data when it does move");
    }
}

#[test(Gpu)]
fn gpu_memory_follows_the_live_tiles() {
    let mut engine = board(Topology::Plane, picture(ACORN), &Options::on(EngineKind::Gpu));
    advance_by(&mut *engine, 5206u32).unwrap();
    assert_eq!(engine.differing().unwrap(), 633u32.into());
    let settled = engine.memory();
    advance_by(&mut *engine, 10_000u32).unwrap();
    // A GPU keeps some thousands of empty tiles ahead of a pattern, so that its submissions can be long.
    let (most, growth) = if Gpu::shared().unwrap().is_software() { (4 << 20, 2) } else { (64 << 20, 16) };
    assert!(engine.memory() <= growth * settled && engine.memory() < most, "{}", engine.memory());
}

#[test(Gpu)]
fn a_board_too_large_for_the_adapter_is_refused_and_the_old_one_kept() {
    let mut engine = board(Topology::Plane, picture(GLIDER), &Options::on(EngineKind::Gpu));
    let error = engine.edit(&Edit::Soup(soup(0, 0, 10_000_000, 10_000_000, 0))).unwrap_err();
    assert!(error.to_string().contains("the adapter"), "{error}");
    advance_by(&mut *engine, 4u8).unwrap();
    assert_eq!(cells_of(&mut *engine), picture(GLIDER).translated(1, 1));
}
