//! Compares the types of public functions, fields and constants, which cargo-semver-checks does not.
//!
//! Two types are the same if, with aliases spelled out, they have a public path in common. So a type may move or be
//! renamed, but another of the same name may not take its place.

use super::workspace::{list, text};
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};

/// The number of public items in the `old` crate, and a line for each that the `new` one lacks or has otherwise.
pub fn changes(old: &Value, new: &Value) -> (usize, Vec<String>) {
    let [mut old, mut new] = [old, new].map(Api::new);
    for (path, Public { item, .. }) in &old.items {
        let name = old.names.entry(item["id"].to_string()).or_insert_with(|| path.clone());
        if let Some(successor) = new.items.get(path) {
            new.names.entry(successor.item["id"].to_string()).or_insert_with(|| name.clone());
        }
    }
    let change = |(path, before): (&String, &Public)| match new.items.get(path) {
        None => Some(format!("{path} is gone")),
        Some(after) => (old.type_of(before) != new.type_of(after)).then(|| format!("{path} has another type")),
    };
    (old.items.len(), old.items.iter().filter_map(change).collect())
}

struct Public<'a> {
    item: &'a Value,
    /// The `impl` block that it stands in, or null.
    within: &'a Value,
}

struct Api<'a> {
    krate: &'a Value,
    /// By kind and path.
    items: BTreeMap<String, Public<'a>>,
    /// What each public item is called when types are compared, by id.
    names: HashMap<String, String>,
}

/// What `Self` and the parameters of an alias stand for.
type Bindings<'a> = HashMap<&'a str, Value>;

impl<'a> Api<'a> {
    fn new(krate: &'a Value) -> Self {
        let mut api = Self { krate, items: BTreeMap::new(), names: HashMap::new() };
        api.add_members("", api.item(&krate["root"]));
        api
    }

    fn item(&self, id: &Value) -> &'a Value {
        &self.krate["index"][id.to_string()]
    }

    fn add(&mut self, parent: &str, name: &str, item: &'a Value, within: &'a Value) {
        let Some(kind) = item["inner"].as_object().and_then(|inner| inner.keys().next()) else { return };
        if item["attrs"].to_string().contains("doc(hidden)") {
            return;
        }
        let path = format!("{parent}{name}");
        self.items.insert(format!("{kind} {path}"), Public { item, within });
        self.add_members(&format!("{path}::"), item);
    }

    fn add_members(&mut self, parent: &str, item: &'a Value) {
        let Some(inner) = item["inner"].as_object().and_then(|inner| inner.values().next()) else { return };
        let fields = &inner["kind"];
        let lists = [&inner["items"], &inner["variants"], &fields["tuple"], &fields["plain"]["fields"]];
        let ids = lists.into_iter().chain([&fields["struct"]["fields"]]).flat_map(list);
        let mut members: Vec<_> = ids.map(|id| (self.item(id), &Value::Null)).collect();
        for block in list(&inner["impls"]).iter().map(|id| &self.item(id)["inner"]["impl"]) {
            let own = list(&block["items"]).iter().filter(|_| block["trait"].is_null());
            members.extend(own.map(|id| (self.item(id), block)));
        }
        // Variants, their fields and a trait's items have the visibility `default`.
        for (member, within) in members {
            match &member["inner"]["use"] {
                _ if !matches!(text(&member["visibility"]), "public" | "default") => {}
                Value::Null => self.add(parent, text(&member["name"]), member, within),
                used if used["is_glob"] == true => self.add_members(parent, self.item(&used["id"])),
                used => self.add(parent, text(&used["name"]), self.item(&used["id"]), within),
            }
        }
    }

    /// All that the item says of types, in a form that can be compared with another crate's.
    fn type_of(&self, Public { item, within }: &Public) -> Value {
        let plain = |value| self.spell(value, &Bindings::new());
        let bindings = Bindings::from_iter((!within.is_null()).then(|| ("Self", plain(&within["for"]))));
        let Some((kind, inner)) = item["inner"].as_object().and_then(|inner| inner.iter().next()) else {
            return Value::Null;
        };
        let parts = match kind.as_str() {
            "function" => json!([inner["sig"], inner["generics"], within["generics"], within["for"]]),
            "struct_field" => inner.clone(),
            _ => json!([inner["type"], inner["bounds"]]),
        };
        self.spell(&parts, &bindings)
    }

    fn spell(&self, value: &Value, bindings: &Bindings) -> Value {
        if let Some(bound) = value["generic"].as_str().and_then(|name| bindings.get(name)) {
            return bound.clone();
        }
        let path = &value["resolved_path"];
        if let Some(alias) = self.item(&path["id"])["inner"].get("type_alias") {
            let given = list(&path["args"]["angle_bracketed"]["args"]).iter().filter_map(|arg| arg.get("type"));
            let mut given = given.map(|ty| self.spell(ty, bindings));
            let params = list(&alias["generics"]["params"]).iter().filter(|param| param["kind"]["type"].is_object());
            let default = |param: &Value| self.spell(&param["kind"]["type"]["default"], &Bindings::new());
            let bound = params.map(|param| (text(&param["name"]), given.next().unwrap_or_else(|| default(param))));
            return self.spell(&alias["type"], &bound.collect());
        }
        match value {
            Value::Array(values) => values.iter().map(|value| self.spell(value, bindings)).collect(),
            Value::Object(fields) => {
                let field = |(key, field): (&String, &Value)| {
                    let spelled = match key.as_str() {
                        "id" => self.name(field),
                        // The path as the source has it, and the names of parameters.
                        "path" => return None,
                        "inputs" if fields.contains_key("is_c_variadic") => {
                            list(field).iter().map(|input| self.spell(&input[1], bindings)).collect()
                        }
                        _ => self.spell(field, bindings),
                    };
                    Some((key.clone(), spelled))
                };
                fields.iter().filter_map(field).collect()
            }
            _ => value.clone(),
        }
    }

    /// An item without a public path of ours goes by where it is defined.
    fn name(&self, id: &Value) -> Value {
        let id = id.to_string();
        self.names.get(&id).map_or_else(|| self.krate["paths"][&id]["path"].clone(), |name| name.as_str().into())
    }
}
