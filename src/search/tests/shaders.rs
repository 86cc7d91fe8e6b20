//! The search's shaders are valid, and translate for Vulkan, Metal and DirectX, with no adapter at hand.

use glidefield_engine::GateSet;
use glidefield_model::TwoStateRule;
use glidefield_testing::shaders::translate;

#[test]
fn search_stages_translate() {
    for stage in crate::Stage::ALL {
        for rule in [TwoStateRule::CONWAY, "B3/S2-i34q".parse().unwrap()] {
            for gates in [GateSet::Plain, GateSet::Ternary] {
                translate(&format!("{stage:?}"), &stage.source(&rule, gates).0);
            }
        }
    }
}
