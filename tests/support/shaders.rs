//! Checks that a shader is valid, and translates for Vulkan, Metal and DirectX, with no adapter at hand.

use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

fn validate(module: &naga::Module) -> ModuleInfo {
    Validator::new(ValidationFlags::all(), Capabilities::default() | Capabilities::SUBGROUP).validate(module).unwrap()
}

/// Panics, with `name`, unless `source` is valid and translates for every back end.
pub fn translate(name: &str, source: &str) {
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

/// Whether any statement stores to a component of a vector that is chosen at run time, which FXC may refuse to compile.
pub fn stores_by_index(module: &naga::Module) -> bool {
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
