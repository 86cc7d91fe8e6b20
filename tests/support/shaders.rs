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

/// A field of a structure that the CPU shares with a shader.
#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    name: String,
    offset: usize,
    size: usize,
    /// `u32`, `i32` or `f32`, unless it is a structure, or an array of them.
    scalar: Option<&'static str>,
}

impl Field {
    /// The field of an `S` at the end of `path`, whose type `reach` shows.
    pub fn of<S, F>(path: &str, offset: usize, _reach: fn(&S) -> &F) -> Self {
        let scalar = ["u32", "i32", "f32"].into_iter().find(|scalar| std::any::type_name::<F>().contains(scalar));
        Self { name: path.rsplit('.').next().unwrap().trim().into(), offset, size: size_of::<F>(), scalar }
    }
}

/// The fields of the WGSL structure `name`, with those of any structure in it in its place; and its size.
pub fn wgsl_layout(source: &str, name: &str) -> (Vec<Field>, usize) {
    use naga::{Handle, Module, ScalarKind, Type, TypeInner};
    fn scalar(module: &Module, ty: Handle<Type>) -> Option<&'static str> {
        let kind = match module.types[ty].inner {
            TypeInner::Array { base, .. } => return scalar(module, base),
            TypeInner::Atomic(scalar) => scalar.kind,
            ref other => other.scalar_kind()?,
        };
        Some(match kind {
            ScalarKind::Uint => "u32",
            ScalarKind::Sint => "i32",
            _ => "f32",
        })
    }
    fn fields(module: &Module, ty: Handle<Type>, start: usize) -> Option<Vec<Field>> {
        let TypeInner::Struct { members, .. } = &module.types[ty].inner else { return None };
        let flattened = members.iter().flat_map(|member| {
            let offset = start + member.offset as usize;
            fields(module, member.ty, offset).unwrap_or_else(|| {
                let size = module.types[member.ty].inner.size(module.to_ctx()) as usize;
                vec![Field { name: member.name.clone().unwrap(), offset, size, scalar: scalar(module, member.ty) }]
            })
        });
        Some(flattened.collect())
    }
    let module =
        naga::front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let (handle, ty) = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name)).expect(name);
    (fields(&module, handle, 0).expect(name), ty.inner.size(module.to_ctx()) as usize)
}

/// Where a field of the WGSL structure `name` starts.
pub fn wgsl_offset(source: &str, name: &str, field: &str) -> u64 {
    wgsl_layout(source, name).0.iter().find(|it| it.name == field).expect(field).offset as u64
}

/// Asserts that a Rust structure is laid out as a WGSL one is: `assert_layout!(source, "Tile", Entry { around, kind })`.
///
/// The fields must have the same names, order, offsets, sizes and kinds of number, and the structures the same size. After
/// the fields, `padded` allows the Rust one to be larger, and `then "name"` says where a WGSL one goes on past its end.
#[macro_export]
macro_rules! assert_layout {
    (@fields $rust:ty { $($($path:ident).+),+ }) => {
        vec![$($crate::shaders::Field::of(
            stringify!($($path).+),
            std::mem::offset_of!($rust, $($path).+),
            |whole: &$rust| &whole.$($path).+,
        )),+]
    };
    ($source:expr, $name:literal, $rust:ty { $($($path:ident).+),+ $(,)? }) => {{
        let fields = $crate::assert_layout!(@fields $rust { $($($path).+),+ });
        assert_eq!($crate::shaders::wgsl_layout($source, $name), (fields, size_of::<$rust>()));
    }};
    ($source:expr, $name:literal, $rust:ty { $($($path:ident).+),+ $(,)? } padded) => {{
        let (fields, size) = $crate::shaders::wgsl_layout($source, $name);
        assert_eq!(fields, $crate::assert_layout!(@fields $rust { $($($path).+),+ }));
        assert!(size <= size_of::<$rust>());
    }};
    ($source:expr, $name:literal, $rust:ty { $($($path:ident).+),+ $(,)? } then $next:literal) => {{
        let fields = $crate::assert_layout!(@fields $rust { $($($path).+),+ });
        assert_eq!($crate::shaders::wgsl_layout($source, $name).0[..fields.len()], fields);
        assert_eq!($crate::shaders::wgsl_offset($source, $name, $next), size_of::<$rust>() as u64);
    }};
}
