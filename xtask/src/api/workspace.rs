//! Joins rustdoc's JSON for several crates into that of one, which has a module for each.
//!
//! cargo-semver-checks sees one crate at a time, and takes an item that is re-exported from another for removed.
//! Within one crate it follows re-exports, and so holds an item that has moved to all of its lints.

use serde_json::{Map, Value, json};
use std::collections::HashMap;

/// The elements of an array. Anything else has none.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

const ROOT: usize = 0;
const NAME: &str = "workspace";

/// Numbers for names, from 1.
#[derive(Default)]
struct Numbers(HashMap<String, usize>);

impl Numbers {
    fn of(&mut self, name: String) -> usize {
        let next = self.0.len() + 1;
        *self.0.entry(name).or_insert(next)
    }
}

pub fn as_one_crate(mut crates: Vec<Value>) -> Value {
    let name_of = |krate: &Value| krate["index"][krate["root"].to_string()]["name"].clone();
    let ours: Vec<Value> = crates.iter().map(name_of).collect();
    let (mut items, mut foreign_crates) = (Numbers::default(), Numbers::default());
    let (mut index, mut paths, mut external_crates, mut roots) = (Map::new(), Map::new(), Map::new(), Vec::new());
    for (krate, name) in crates.iter().zip(&ours) {
        // Each crate has its own ids. An item that others can name is known to all by where it is defined.
        let mut new_id = |id: &str| match &krate["paths"][id] {
            Value::Null => items.of(format!("{name} {id}")),
            known => items.of(format!("{} {}", known["kind"], known["path"])),
        };
        let mut new_crate_id = |id: &Value| match &krate["external_crates"][id.to_string()] {
            other if other.is_null() || ours.contains(&other["name"]) => 0,
            other => {
                let number = foreign_crates.of(other["name"].to_string());
                external_crates.insert(number.to_string(), other.clone());
                number
            }
        };
        for (id, item) in entries(&krate["index"]) {
            let mut item = item.clone();
            for part in ["id", "inner", "links", "visibility"] {
                renumber(&mut item[part], &mut new_id);
            }
            // A crate may hold a copy of another's item, with less in it than the original.
            if item["crate_id"] == 0 || !index.contains_key(&new_id(id).to_string()) {
                item["crate_id"] = new_crate_id(&item["crate_id"]).into();
                index.insert(new_id(id).to_string(), item);
            }
        }
        for (id, summary) in entries(&krate["paths"]) {
            let mut summary = summary.clone();
            summary["crate_id"] = new_crate_id(&summary["crate_id"]).into();
            paths.insert(new_id(id).to_string(), summary);
        }
        roots.push(new_id(&krate["root"].to_string()));
    }
    for root in &roots {
        index[&root.to_string()]["inner"]["module"]["is_crate"] = false.into();
    }
    let mut top = index[&roots[0].to_string()].clone();
    (top["id"], top["name"], top["attrs"]) = (ROOT.into(), NAME.into(), json!([]));
    top["inner"]["module"] = json!({"is_crate": true, "is_stripped": false, "items": roots});
    index.insert(ROOT.to_string(), top);
    paths.insert(ROOT.to_string(), json!({"crate_id": 0, "kind": "module", "path": [NAME]}));

    let mut whole = crates.swap_remove(0);
    (whole["root"], whole["index"], whole["paths"]) = (ROOT.into(), index.into(), paths.into());
    whole["external_crates"] = external_crates.into();
    whole
}

/// In these parts of an item, every number is an id.
fn renumber(value: &mut Value, new_id: &mut impl FnMut(&str) -> usize) {
    match value {
        Value::Number(id) => *value = new_id(&id.to_string()).into(),
        Value::Array(values) => values.iter_mut().for_each(|value| renumber(value, new_id)),
        Value::Object(values) => values.values_mut().for_each(|value| renumber(value, new_id)),
        _ => {}
    }
}
