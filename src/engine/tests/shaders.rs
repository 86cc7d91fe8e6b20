//! The shaders that step and draw boards are valid, and translate for Vulkan, Metal and DirectX, with no adapter.

use glidefield_model::TwoStateRule;
use glidefield_testing::files::repository;
use glidefield_testing::shaders::{stores_by_index, translate};

use crate::gpu::{KernelShape, Recipe, Role, Variant, Workgroups};
use glidefield_shaders::Shader;

#[test]
fn board_stages_translate() {
    for file in ["board/wake", "board/seam", "board/edit", "board/count"] {
        translate(file, &Shader::new(file).link());
    }
    for stage in crate::gpu::RangeStage::ALL {
        for workgroups in [Workgroups::HARDWARE, Workgroups::SOFTWARE] {
            translate(&format!("{stage:?}"), &stage.source(workgroups));
        }
    }
    for rule in ["345/2/4", "LifeSuper", "WireWorld", "Turning-Ant"]
        .map(glidefield_testing::rules::named)
        .into_iter()
        .chain([super::states::dense_table(9, 1)])
    {
        for role in [Role::Inner, Role::Special] {
            let recipe = Recipe::new(role, rule.clone(), Variant { shape: KernelShape::COMPACT, ..Variant::PORTABLE });
            translate(&recipe.to_string(), &recipe.source());
        }
    }
    let software = Variant { shape: KernelShape { lanes: 8, tiles: 1, subgroup: true }, ..Variant::PORTABLE };
    for variant in super::conformance::variants(Some(32)).into_iter().chain([software]) {
        for role in [Role::Inner, Role::Special, Role::Uniform] {
            for rule in
                [TwoStateRule::CONWAY, TwoStateRule::GREEN_RED, TwoStateRule::from_fn(|index| index * index % 7 < 3)]
            {
                let recipe = Recipe::new(role, rule.into(), variant);
                translate(&recipe.to_string(), &recipe.source());
            }
        }
    }
}

#[test]
fn a_store_that_fxc_may_refuse_is_noticed() {
    assert!(stores_by_index(
        &naga::front::wgsl::parse_str("fn f(i: u32) { var v: vec3u; if i > 0 { v[i] = 1u; } }").unwrap()
    ));
}

#[test]
fn whole_shaders_translate() {
    let files = std::fs::read_dir(repository().join("shaders")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|path| path.extension() == Some("wgsl".as_ref())).collect();
    assert!(!files.is_empty());
    for path in files {
        translate(&path.display().to_string(), &std::fs::read_to_string(&path).unwrap());
    }
}
