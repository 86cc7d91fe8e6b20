//! A census under any family of rules, the ways to list and add it up, and the measures of an object.

use serde_json::{Value, json};

use crate::program::run;

fn search(options: &str) -> Value {
    run(&format!("search --json {options}"), &[], "").json().remove(0)
}

fn identify(options: &str, text: &str) -> Value {
    run(&format!("identify - --json {options}"), &[], text).json().remove(0)
}

#[test]
fn any_census_is_the_same_on_any_threads_and_in_shards() {
    for options in
        ["--rule 12/34/3 --soups 300", "--rule R2,C4,S6-9,B7-8 --soups 100", "--rule B3/S23|B36/S23 --soups 30"]
    {
        let expected = search(&format!("{options} --threads 1"));
        assert!(expected["objects"].as_object().unwrap().len() > 1, "{expected}");
        for threads in [2, 7] {
            assert_eq!(search(&format!("{options} --threads {threads}")), expected, "{options}");
        }
        let folder = tempfile::tempdir().unwrap();
        let results = folder.path().to_owned();
        for shard in 1..=3 {
            run(&format!("search {options} --shard {shard}/3 --results"), &[&results], "").ok();
        }
        assert_eq!(run("search --json --merge", &[&results], "").json(), [expected]);
    }
}

#[test]
fn other_engines_give_the_same_census_under_generations() {
    let options = "--rule 12/34/3 --soups 8";
    for engine in ["reference", "hashlife"] {
        assert_eq!(search(&format!("{options} --engine {engine}")), search(options), "{engine}");
    }
}

#[test(Gpu)]
fn the_gpu_steps_the_soups_of_a_generations_rule() {
    let options = "--rule 12/34/3 --soups 4";
    assert_eq!(search(&format!("{options} --engine gpu")), search(options));
}

#[test]
fn a_code_has_catagolues_layers_and_is_read_back() {
    let ship = identify("--rule /2/3", "x=0,y=0,rule=/2/3\n2A$2B!");
    assert_eq!(ship["apgcode"], "xq1_03_3");
    let ship = identify("", "x=0,y=0,rule=345/2/4\n2A$2B$2C!");
    assert_eq!(ship["apgcode"], "xq1_11_66_22");
    assert_eq!(identify("", "xq1_11_66_22/g4b2s345")["speed"], "c orthogonal");
    assert_eq!(identify("--rule 345/2/4", "xq1_11_66_22")["speed"], "c orthogonal");
    run("identify -", &[], "xq1_11_66_22").refused(1, "needs its rule");
    run("identify -", &[], "xq1_11_66_22/g3b2s").refused(1, "a rule of 3 states lacks");
}

#[test]
fn ships_that_fly_apart_have_settled() {
    let apart = identify("", "x=0,y=0,rule=345/2/4\n9.2A$9.2B$9.2C5$ABC14.CBA$ABC14.CBA5$9.2C$9.2B$9.2A!");
    assert_eq!(apart, json!({ "kind": "settles", "lifespan": 0, "population": 24, "objects": { "xq1_11_66_22": 4 } }));
    // The spark behind this ship stands apart from it in some phases.
    let rule = "--rule B3-ry4t5kq/S2-ei34qz5q";
    for generations in 0..16 {
        let ship = run(&format!("run - {rule} -g {generations} -o -"), &[], "xq16_25d8d52").ok().to_owned();
        let cells: String = ship.lines().filter(|line| !line.starts_with(['#', 'x'])).collect();
        let found = identify(&format!("{rule} -g 2000"), &cells.replace('!', "40$300b2o$300b2o!"));
        assert_eq!(found["objects"], json!({ "xq16_25d8d52": 1, "xs4_33": 1 }));
    }
}

#[test]
fn the_soup_of_a_search_is_identified_as_it_was_counted() {
    for rule in ["23/3/8", "R2,C0,S6-9,B7-8", "B456/S34L", "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15"] {
        let soup = run(&format!("soup s0 --rule {rule}"), &[], "").ok().to_owned();
        let counted = search(&format!("--rule {rule} --seed s --soups 1"));
        let found = identify("", &soup);
        assert_eq!(counted["objects"], found.get("objects").cloned().unwrap_or(json!({})), "{rule}");
    }
}

#[test]
fn an_explosive_rule_still_shows_its_ships() {
    let census = search("--rule /2/3 --soups 3");
    assert!(census["escaping"].as_object().unwrap().keys().any(|code| census["speeds"][code] == "c orthogonal"));
}

#[test]
fn a_census_is_filtered_sorted_and_exported() {
    let codes = |options: &str| {
        let census = search(&format!("--soups 2000 {options}"));
        census["objects"].as_object().unwrap().keys().cloned().collect::<Vec<_>>()
    };
    assert_eq!(codes("--speed c/4"), ["xq4_153"]);
    assert_eq!(codes("--kind spaceship --sort speed")[0], "xq4_6frc");
    assert!(codes("--period 2").iter().all(|code| code.starts_with("xp2_")));
    assert!(codes("--kind oscillator --sort size")[0].starts_with("xp3_co9"));
    let table = run("search --soups 20 --seed =1+ --kind spaceship --speed diagonal --csv", &[], "").ok().to_owned();
    assert!(
        table.starts_with("apgcode,name,kind,period,speed,direction,cells,count,escaping,soup,rule,symmetry\n"),
        "{table}"
    );
    assert!(table.contains("\nxq4_153,glider,spaceship,4,c/4,diagonal,5,") && table.contains(",'=1+"), "{table}");
    run("search --speed fast", &[], "").refused(2, "such as c/2");
}

#[test]
fn several_rules_get_a_line_each_and_are_kept_apart() {
    let folder = tempfile::tempdir().unwrap();
    let kept = folder.path().to_owned();
    let ran = run("search --soups 50 --rule B3/S23 --rule B0/S --rule 12/34/3 --rule B/S --results", &[&kept], "");
    let lines: Vec<&str> = ran.out.lines().collect();
    assert!(ran.status == Some(1) && ran.err.contains("has B0") && lines.len() == 3, "{ran:?}");
    assert!(lines[0].contains("ships at c/4 diagonal") && lines[2].ends_with("no ships"), "{ran:?}");

    let listed = run("search --json --kept", &[&kept], "").json();
    let frogs = listed.iter().find(|it| it["rule"] == "12/34/3" && listed.len() == 3).unwrap();
    let place = frogs["folder"].as_str().unwrap().into();
    let resumed = run("search --json --soups 80 --resume", &[&place], "").json();
    assert_eq!(resumed, [search("--rule 12/34/3 --soups 80")]);
    run("search --rule B3/S23:T30,30", &[], "").refused(1, "has a grid");
}

#[test]
fn searches_with_other_seeds_are_added_unless_they_share_soups() {
    let folder = tempfile::tempdir().unwrap();
    let [a, b, a1] = ["a", "b", "a1"].map(|seed| {
        let place = folder.path().join(seed);
        run(&format!("search --soups 20 --seed {seed} --results"), &[&place], "").ok();
        place
    });
    let sum = run("search --json --any-seed --merge", &[&a, &b, &a], "").json().remove(0);
    let blocks = |seed: &str| search(&format!("--soups 20 --seed {seed}"))["objects"]["xs4_33"].as_u64().unwrap();
    assert!(sum["soups"] == 40 && sum["objects"]["xs4_33"] == blocks("a") + blocks("b"), "{sum}");
    for find in sum["finds"].as_array().unwrap().iter().filter(|find| find["kind"] == "rare") {
        let soup = run(&format!("soup {}", find["soup"].as_str().unwrap()), &[], "").ok().to_owned();
        assert_eq!(identify("", &soup)["objects"][find["apgcode"].as_str().unwrap()], 1, "{find}");
    }
    run("search --any-seed --merge", &[&a, &a1], "").refused(1, "counted twice");
}

#[test]
fn the_results_of_a_table_stand_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [table, results] = ["Fade.rule", "results"].map(|name| folder.path().join(name));
    let text =
        "@RULE Fade\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:permute\n1,1,1,1,0,2\n1,1,1,1,1,0\n";
    std::fs::write(&table, text).unwrap();
    let options = format!("search --json --soups 5 --rule {} --results", table.display());
    let census = run(&options, &[&results], "").json();
    assert!(census[0]["objects"]["xs1_1"].is_u64(), "{census:?}");
    assert_eq!(run(&options, &[&results], "").json(), census);
    std::fs::remove_file(table).unwrap();
    assert_eq!(run("search --json --merge", &[&results], "").json(), census);
}

#[test]
fn gutters_and_the_gpus_names_are_symmetries() {
    let soup = |symmetry: &str| run(&format!("soup abc --symmetry {symmetry}"), &[], "").ok().to_owned();
    assert_eq!([soup("G1"), soup("iH4_+2")], [soup("C1"), soup("iD4_+2")]);
    for (skew, width) in [(0, 16), (1, 17), (2, 18)] {
        let text = soup(&format!("D2_+1_gO1s{skew}"));
        assert!(text.contains(&format!("x = {width}, y = 33")) && text.contains("2$"), "{text}");
    }
}

/// The figures are those of the Life Lexicon and LifeWiki.
#[test]
fn objects_have_their_published_measures() {
    let fields = ["heat", "volatility", "mod", "symmetry", "min_population", "max_population"];
    let measures = |code: &str| {
        let found = identify("", code);
        let rounded = |value: &Value| value.as_f64().map_or_else(|| value.to_string(), |number| format!("{number:.2}"));
        fields.map(|field| rounded(&found[field])).join(" ").replace('"', "").replace(".00", "")
    };
    assert_eq!(measures("xq4_153"), "4 1 2 C1 5 5");
    assert_eq!(measures("xs4_33"), "0 0 1 D8_4 4 4");
    assert_eq!(measures("xs6_696"), "0 0 1 D4_+2 6 6");
    assert_eq!(measures("xs5_253"), "0 0 1 D2_x 5 5");
    assert_eq!(measures("xp2_7"), "4 0.80 1 D4_+1 3 3");
    assert_eq!(measures("xp2_7e"), "8 0.80 2 C2_4 6 6");
    assert_eq!(measures("xq4_6frc"), "11 1 2 C1 9 12");
    assert_eq!(measures("xp15_4r4z4r4"), "22.40 1 15 D4_+2 12 40");
    assert_eq!(measures("xp3_co9nas0san9oczgoldlo0oldlogz1047210127401"), "42.67 0.73 3 D8_1 48 72");
    let blinker = identify("", "3o!");
    assert_eq!(blinker["period_map"], json!([[0, 2, 0], [2, 1, 2], [0, 2, 0]]));
    // Beside a pentadecathlon, no cell has the whole period.
    let both = identify("", "2bo4bo$2ob4ob2o20b3o$2bo4bo!");
    assert!(both["strict_volatility"] == 0.0 && both["cell_periods"]["2"] == 4 && both["period"] == 30, "{both}");
}

#[test]
fn an_object_works_in_its_least_and_greatest_rules() {
    let glider = identify("", "xq4_153");
    assert_eq!(glider["min_rule"], "B3aijn/S2ae3jnr");
    for (rule, cells) in [
        ("B3/S23", "bo$2bo$3o!"),
        ("B3/S23:T8,8", "bo$2bo$3o!"),
        ("B2/S34H", "2o!"),
        ("B0/S", "o!"),
        ("345/2/4", "2A$2B$2C!"),
        ("R2,C0,S6-9,13,B7-8,12-13,16-17", "b3o$o3bo$2ob2o$b3o!"),
    ] {
        let grid = rule.find(':').map_or("", |at| &rule[at..]);
        let own = identify("", &format!("x=0,y=0,rule={rule}\n{cells}"));
        for end in ["min_rule", "max_rule"] {
            let other = own[end].as_str().expect(rule);
            let found = identify("", &format!("x=0,y=0,rule={other}{grid}\n{cells}"));
            assert!(["period", "displacement", "heat"].iter().all(|it| found[it] == own[it]), "{other}: {found}");
        }
    }
}
