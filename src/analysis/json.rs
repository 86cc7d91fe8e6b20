//! What a pattern is, as JSON.

use serde_json::{Map, Value, json};

use super::{Identity, Inventory, Measures};

fn objects(census: Option<&[(String, u64)]>) -> Option<Map<String, Value>> {
    Some(census?.iter().map(|(apgcode, count)| (apgcode.clone(), json!(count))).collect())
}

impl Identity {
    /// What the pattern was found to be, as JSON. If the `inventory` of its objects is given, the counts of its
    /// constellations (familiar groups of objects) are added, and so are any `measures`.
    pub fn json(&self, inventory: Option<&Inventory>, measures: Option<&Measures>) -> Value {
        let kind = self.kind();
        let mut answer = match self {
            Self::Repeats { period, displacement, apgcode } => {
                let displacement = [displacement.x, displacement.y];
                json!({ "kind": kind, "period": period, "displacement": displacement, "apgcode": apgcode })
            }
            Self::Dies { lifespan } => json!({ "kind": kind, "lifespan": lifespan }),
            Self::Settles { lifespan, population, census } => {
                let objects = objects(census.as_deref());
                json!({ "kind": kind, "lifespan": lifespan, "population": population, "objects": objects })
            }
            Self::Becomes { lifespan, population, period, displacement, census } => json!({
                "kind": kind, "lifespan": lifespan, "population": population, "objects": objects(census.as_deref()),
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
        if let Some(measures) = measures {
            measures.add_to(&mut answer);
        }
        answer
    }
}

impl Measures {
    /// Adds these measures to the JSON object `answer`.
    fn add_to(&self, answer: &mut Value) {
        answer["heat"] = self.heat.into();
        answer["volatility"] = self.volatility.into();
        answer["mod"] = self.modulus.into();
        answer["symmetry"] = self.symmetry.as_str().into();
        answer["min_population"] = self.least_population.into();
        answer["max_population"] = self.greatest_population.into();
        answer["min_box"] = json!(self.least_box);
        answer["max_box"] = json!(self.greatest_box);
        if let Some(range) = &self.rules {
            answer["min_rule"] = range.least.to_string().into();
            answer["max_rule"] = range.greatest.to_string().into();
        }
        if let Some(map) = &self.period_map {
            answer["strict_volatility"] = map.strict_volatility.into();
            let counts = map.counts().into_iter().map(|(period, count)| (period.to_string(), json!(count)));
            answer["cell_periods"] = counts.collect::<Map<_, _>>().into();
            if let Some(rows) = map.rows() {
                answer["period_map"] = json!(rows);
            }
        }
    }
}
