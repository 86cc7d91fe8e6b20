//! Every shader is valid, and translates for Vulkan, Metal and DirectX, with no adapter at hand.

use glidefield::engine::GateSet;
use glidefield::engine::gpu::{Recipe, Role, Shape, Variant, Workgroups, shader};
use glidefield::model::TwoStateRule;
use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

tests!([]: board_stages_translate, search_stages_translate,  whole_shaders_translate, a_store_that_fxc_may_refuse_is_noticed);

fn validate(module: &naga::Module) -> ModuleInfo {
    Validator::new(ValidationFlags::all(), Capabilities::default() | Capabilities::SUBGROUP).validate(module).unwrap()
}

fn translate(name: &str, source: &str) {
    let module =
        naga::front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source)));
    let info = validate(&module);
    assert!(!stores_by_index(&module), "{name}");
    assert!(!module.entry_points.is_empty(), "{name}");
    spv::write_vec(&module, &info, &spv::Options { lang_version: (1, 3), ..Default::default() }, None).expect(name);
    let metal = msl::Options { lang_version: (2, 4), ..Default::default() };
    let (_, written) = msl::write_string(&module, &info, &metal, &Default::default()).expect(name);
    assert!(written.entry_point_names.iter().all(Result::is_ok), "{name}");
    let options = hlsl::Options { shader_model: hlsl::ShaderModel::V6_0, ..Default::default() };
    let written =
        hlsl::Writer::new(&mut String::new(), &options, &Default::default()).write(&module, &info, None).expect(name);
    assert!(written.entry_point_names.iter().all(Result::is_ok), "{name}");
}

fn search_stages_translate() {
    for stage in glidefield::search::Stage::ALL {
        for rule in [TwoStateRule::CONWAY, "B3/S2-i34q".parse().unwrap()] {
            for gates in [GateSet::Plain, GateSet::Ternary] {
                translate(&format!("{stage:?}"), &stage.source(&rule, gates).0);
            }
        }
    }
}

fn board_stages_translate() {
    for (name, source) in
        [("wake", shader::WAKE), ("seam", shader::SEAM), ("edit", shader::EDIT), ("count", shader::COUNT)]
    {
        translate(name, &shader::stage(source));
    }
    for stage in glidefield::engine::gpu::RangeStage::ALL {
        for workgroups in [Workgroups::HARDWARE, Workgroups::SOFTWARE] {
            translate(&format!("{stage:?}"), &stage.source(workgroups));
        }
    }
    for rule in ["345/2/4", "LifeSuper", "WireWorld", "Turning-Ant"]
        .map(crate::states::named)
        .into_iter()
        .chain([crate::states::dense_table(9, 1)])
    {
        for role in [Role::Inner, Role::Special] {
            let recipe = Recipe::new(role, rule.clone(), Variant { shape: Shape::COMPACT, ..Variant::PORTABLE });
            translate(&recipe.to_string(), &recipe.source());
        }
    }
    let software = Variant { shape: Shape { lanes: 8, tiles: 1, subgroup: true }, ..Variant::PORTABLE };
    for variant in crate::conformance::variants(Some(32)).into_iter().chain([software]) {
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

/// Whether any statement stores to a component of a vector that is chosen at run time, which FXC may refuse to compile.
fn stores_by_index(module: &naga::Module) -> bool {
    use naga::{Expression, Statement, TypeInner};
    fn any_store(block: &naga::Block, is_bad: &dyn Fn(naga::Handle<Expression>) -> bool) -> bool {
        block.iter().any(|statement| match statement {
            Statement::Store { pointer, .. } => is_bad(*pointer),
            Statement::Block(inner) => any_store(inner, is_bad),
            Statement::If { accept: a, reject: b, .. } | Statement::Loop { body: a, continuing: b, .. } => {
                any_store(a, is_bad) || any_store(b, is_bad)
            }
            _ => false,
        })
    }
    let info = validate(module);
    let entries = module.entry_points.iter().enumerate().map(|(at, entry)| (&entry.function, info.get_entry_point(at)));
    entries.chain(module.functions.iter().map(|(handle, function)| (function, &info[handle]))).any(
        |(function, info)| {
            any_store(&function.body, &|pointer| {
                let Expression::Access { base, .. } = function.expressions[pointer] else { return false };
                let held = info[base].ty.inner_with(&module.types).pointer_base_type();
                held.is_some_and(|held| matches!(held.inner_with(&module.types), TypeInner::Vector { .. }))
            })
        },
    )
}

fn a_store_that_fxc_may_refuse_is_noticed() {
    assert!(stores_by_index(
        &naga::front::wgsl::parse_str("fn f(i: u32) { var v: vec3u; if i > 0 { v[i] = 1u; } }").unwrap()
    ));
}

fn whole_shaders_translate() {
    let files =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|path| path.is_file()).collect();
    assert!(!files.is_empty());
    for path in files {
        translate(&path.display().to_string(), &std::fs::read_to_string(&path).unwrap());
    }
}
