//! A document whose GPU drops work or is lost, under a faulty loader: it finishes on the CPU with the right cells.

use glidefield_device::Gpu;
use glidefield_engine::{EngineKind, Options};
use glidefield_model::*;
use glidefield_tasks::Start;
use glidefield_testing::boards::soup;
use glidefield_testing::shim::{Shim, at_each_point, is_inside};

use crate::{Command, Document, Event, PatternSource, Setup};

#[test(Shim)]
fn a_document_finishes_on_the_cpu() {
    if !is_inside() {
        let attempt = |shim: &Shim| shim.pass("a_document_finishes_on_the_cpu");
        attempt(&Shim::new("discrete"));
        return at_each_point("discrete", &["drop", "lose-later"], 10, attempt);
    }
    let story = |engine: Options| {
        let document = Document::new(Setup { engine, ..Setup::default() });
        let pattern = Pattern::new(
            Setting { topology: Topology::Torus { width: 128, height: 256 }, ..Setting::default() },
            Cells::new(),
        );
        let start = Start { pattern, soup: Some(soup(0, 0, 128, 256, 3)), ..Start::default() };
        let toggle = Command::Toggle(Point::new(4, 4).into());
        let commands = [Command::Run(20u8.into()), toggle, Command::Run(30u8.into()), Command::StepBack];
        document.send(Command::Open(PatternSource::Made(Box::new(start))));
        commands.into_iter().for_each(|command| document.send(command));
        document.settle();
        let failures: Vec<Event> =
            document.events().into_iter().filter(|event| matches!(event, Event::Failed(_))).collect();
        assert!(failures.is_empty(), "{failures:?}");
        let pattern = super::pattern_of(&document);
        let status = document.status();
        (
            (pattern.setting.generation.clone(), pattern.body.cells().unwrap().into_owned(), status.census.clone()),
            status.engine,
        )
    };
    let (found, engine) = story(Options { gpu: Gpu::shared().ok(), ..Options::default() });
    assert!(found == story(Options::on(EngineKind::Simd)).0 && found.0 == 49u8.into());
    assert!(engine == EngineKind::Gpu || std::env::var("SHIM_FAULTS").unwrap().contains('='));
}
