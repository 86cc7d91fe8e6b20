//! A census as JSON.

use serde_json::{Map, Value, json};

use super::{Find, Merged};

impl Merged {
    /// The census and its notable soups as JSON, as `search --json` prints them. The lists of missing and of unfinished
    /// shards (parts of the search) are left out if they are empty.
    pub fn json(&self) -> Value {
        let Self { search, census, .. } = self;
        let finds = census.finds().into_iter().map(|(find, number)| {
            let soup = search.soup_text(number);
            match find {
                Find::Rare { apgcode, count } => {
                    json!({ "kind": "rare", "apgcode": apgcode, "count": count, "soup": soup })
                }
                Find::LongLived { lifespan } => json!({ "kind": "long-lived", "lifespan": lifespan, "soup": soup }),
                Find::Explosive => json!({ "kind": "explosive", "soup": soup }),
                Find::Unsettled => json!({ "kind": "unsettled", "soup": soup }),
            }
        });
        let objects: Map<_, _> =
            census.ranked().into_iter().map(|(apgcode, seen)| (apgcode.to_owned(), seen.count.into())).collect();
        let mut answer = json!({
            "soups": census.soups,
            "objects": objects,
            "explosive": census.explosive.count,
            "unsettled": census.unsettled.count,
            "rule": search.rule.to_string(),
            "seed": search.seed,
            "symmetry": search.symmetry,
            "finds": finds.collect::<Vec<_>>(),
        });
        if let Some(part) = census.counted_otherwise() {
            answer["first_release"] = json!(part);
        }
        for (key, shards) in [("missing", &self.missing), ("unfinished", &self.unfinished)] {
            if !shards.is_empty() {
                answer[key] = json!(shards);
            }
        }
        answer
    }
}
