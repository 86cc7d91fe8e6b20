//! A census as JSON.

use serde_json::{Map, Value, json};

use super::{Filter, Find, Lister, Merged, Order, Row};

impl Merged {
    /// The census and its notable soups as JSON, as `search --json` prints them.
    pub fn json(&self) -> Value {
        self.json_of(&Lister::new(&self.search.rule).rows(&self.census, &Filter::default(), Order::default()))
    }

    /// The census as JSON, with only the objects in `rows`, in that order. The escaping ships, and the lists of missing
    /// and of unfinished shards (parts of the search), are left out if they are empty.
    pub fn json_of(&self, rows: &[Row]) -> Value {
        let Self { search, census, .. } = self;
        let finds = census.finds().into_iter().map(|(find, number)| {
            let soup = self.soup_text(number);
            match find {
                Find::Rare { apgcode, count } => {
                    json!({ "kind": "rare", "apgcode": apgcode, "count": count, "soup": soup })
                }
                Find::LongLived { lifespan } => json!({ "kind": "long-lived", "lifespan": lifespan, "soup": soup }),
                Find::Explosive => json!({ "kind": "explosive", "soup": soup }),
                Find::Unsettled => json!({ "kind": "unsettled", "soup": soup }),
            }
        });
        let counts = |is_escaping: bool| -> Map<_, _> {
            let rows = rows.iter().filter(|row| row.is_escaping == is_escaping);
            rows.map(|row| (row.code.clone(), row.count.into())).collect()
        };
        let speeds: Map<_, _> =
            rows.iter().filter_map(|row| Some((row.code.clone(), row.speed?.to_string().into()))).collect();
        let mut answer = json!({
            "soups": census.soups,
            "objects": counts(false),
            "speeds": speeds,
            "explosive": census.explosive.count,
            "unsettled": census.unsettled.count,
            "rule": search.rule.to_string(),
            "seed": search.seed,
            "symmetry": search.symmetry,
            "finds": finds.collect::<Vec<_>>(),
        });
        if !census.escaping.is_empty() {
            answer["escaping"] = counts(true).into();
        }
        if self.seeds().count() > 1 {
            answer["seeds"] = json!(self.seeds().collect::<Vec<_>>());
        }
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
