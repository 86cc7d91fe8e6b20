//! Every shader is valid, and translates for Vulkan, Metal and DirectX, with no adapter at hand.

use glidefield::circuit::Circuit;
use glidefield::engine::gpu::{Shape, shader};
use glidefield::model::Rule;
use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

tests!([]: board_stages_translate, whole_shaders_translate);

fn translate(name: &str, source: &str) {
    let module =
        naga::front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::default() | Capabilities::SUBGROUP)
        .validate(&module)
        .expect(name);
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

fn board_stages_translate() {
    for (name, source) in
        [("wake", shader::WAKE), ("seam", shader::SEAM), ("edit", shader::EDIT), ("count", shader::COUNT)]
    {
        translate(name, &shader::stage(source));
    }
    let circuits = [Rule::CONWAY, Rule::from_fn(|index| index * index % 7 < 3)].map(|rule| Circuit::new(&rule));
    for subgroup in [false, true] {
        for circuit in [None, Some(&circuits[0]), Some(&circuits[1])] {
            translate("step", &shader::step(Shape { subgroup, ..Shape::PORTABLE }, circuit, subgroup));
        }
    }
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
