//! What a pattern is, as JSON.

use serde_json::{Map, Value, json};

use super::{Identity, Inventory};

impl Identity {
    /// What the pattern was found to be, as JSON. If the `inventory` of its objects is given, the counts of its
    /// constellations (familiar groups of objects) are added.
    pub fn json(&self, inventory: Option<&Inventory>) -> Value {
        let kind = self.kind();
        let mut answer = match self {
            Self::Repeats { period, displacement, apgcode } => {
                let displacement = [displacement.x, displacement.y];
                json!({ "kind": kind, "period": period, "displacement": displacement, "apgcode": apgcode })
            }
            Self::Dies { lifespan } => json!({ "kind": kind, "lifespan": lifespan }),
            Self::Settles { lifespan, population, census } => {
                let objects = census.as_ref().map(|census| {
                    census.iter().map(|(apgcode, count)| (apgcode.clone(), json!(count))).collect::<Map<_, _>>()
                });
                json!({ "kind": kind, "lifespan": lifespan, "population": population, "objects": objects })
            }
            Self::Becomes { lifespan, population, period, displacement } => json!({
                "kind": kind, "lifespan": lifespan, "population": population, "objects": null,
                "period": period, "displacement": [displacement.x, displacement.y],
            }),
            Self::Grows { period, since, generations } => {
                json!({ "kind": kind, "period": period, "since": since, "generations": generations })
            }
            Self::Falls { generation, population, generations } => {
                let fall = json!({ "generation": generation, "population": population });
                json!({ "kind": kind, "generations": generations, "fall": fall })
            }
            Self::Unknown { generations } => json!({ "kind": kind, "generations": generations }),
        };
        if let Some(speed) = self.speed() {
            answer["speed"] = speed.into();
        }
        for sort in inventory.iter().flat_map(|inventory| &inventory.sorts).filter(|sort| sort.apgcode.is_none()) {
            answer["constellations"][sort.name.unwrap_or_default()] = sort.count().into();
        }
        answer
    }
}
