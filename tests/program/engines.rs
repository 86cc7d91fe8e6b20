//! The engines against Golly, through the command line: in `bench`, and HashLife at far generations.

use glidefield_testing::golly::installed;
use num_bigint::BigUint;

use crate::program;

fn big(exponent: u32) -> BigUint {
    BigUint::from(1u8) << exponent
}

#[test(Program("bgolly"), Gpu)]
fn bench_agrees_with_golly() {
    for board in ["plane", "torus:300x200"] {
        let lines = program::run(&format!("bench --json --random 300x200 --board {board} --generations 50 --only simd,auto,gpu-uniform,golly-quicklife"), &[], "").json();
        let results = lines[1]["results"].as_array().unwrap();
        assert!(lines[0]["cpu"].is_string() && results.len() == 4);
        assert!(
            results.iter().all(|result| result["differing"].is_u64() && result["differing"] == results[0]["differing"]),
            "{results:?}"
        );
    }
    program::run("bench --generations 5", &[], "").refused(2, "--file or --random");
}

/// `glidefield bench golly-folder` compares the whole folder, which takes Golly a minute.
#[test(Program("bgolly"))]
fn hashlife_matches_golly_at_far_generations() {
    let folder = installed("Patterns/HashLife");
    let files = [("catacryst.mc", 18), ("ruler.mc", 30), ("metapixel-galaxy.mc.gz", 12), ("wolfram22.mc", 70)];
    let gun = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &gun,
        "x=36,y=9\n24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$10bo5bo7bo$11bo3bo$12b2o!",
    )
    .unwrap();
    for (path, exponent) in
        files.map(|(name, exponent)| (folder.join(name), exponent)).into_iter().chain([(gun.path().to_owned(), 100)])
    {
        let far = big(exponent).to_string();
        let golly = std::process::Command::new("bgolly")
            .args(["-a", "HashLife", "-m", &far, "-i", &far])
            .arg(&path)
            .output()
            .unwrap();
        let golly = String::from_utf8(golly.stdout).unwrap().replace(',', "");
        let ours =
            program::run(&format!("run --engine hashlife --json --generations {far}"), &[&path], "").field("differing");
        assert_eq!(golly.lines().last(), Some(&*format!("{far}: {ours}")), "{path:?}");
    }
}
