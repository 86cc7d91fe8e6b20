//! Several documents under one memory cap, as the tabs of a window are.

use glidefield_engine::{EngineKind, MemoryShare, Options};
use glidefield_model::Topology;
use glidefield_tasks::{BoardOptions, Random};

use crate::{Command, Document, Event as News, PatternSource, Setup};

#[test]
fn boards_share_one_memory_cap() {
    let share = MemoryShare::default();
    let open = || {
        let engine = Options { memory: Some(120 << 20), share: Some(share.another()), ..Options::on(EngineKind::Simd) };
        let document = Document::new(Setup { engine, ..Setup::default() });
        let (width, height) = (16_384, 16_384);
        let random = Some(Random { width, height, density: 0.5, seed: 0 });
        let soup = BoardOptions { board: Some(Topology::Torus { width, height }), random, ..BoardOptions::default() };
        document.send(Command::Open(PatternSource::Made(Box::new(soup.start(None, &Default::default()).unwrap()))));
        document.settle();
        let failure =
            document.events().into_iter().find_map(|news| if let News::Failed(why) = news { Some(why) } else { None });
        (document, failure.map(|why| why.to_string()))
    };
    let (first, second) = (open(), open());
    assert!(
        first.1.is_none() && second.1.as_ref().is_some_and(|why| why.contains("the other tabs")),
        "{:?}",
        (first.1, second.1)
    );
    drop(first);
    assert_eq!(open().1, None);
}
