//! `list --ispc`.

use crate::{assert_refused, kernlib};
use kernlib_testkit::stdout_of;

#[test]
fn list_gives_each_builtin_of_ispc_a_line_with_its_rust_item() {
    let listing = stdout_of(&mut kernlib("list --ispc"));
    assert_eq!(listing.lines().count(), 909);
    let gather = listing.lines().find(|line| line.starts_with("__gather_base_offsets32_float ")).unwrap();
    assert!(gather.ends_with(" Vector::gather as fn(&[f32], Vector<i32, S>, Mask<S>) -> Vector<f32, S>"), "{gather}");

    let as_json: Vec<serde_json::Value> = serde_json::from_str(&stdout_of(&mut kernlib("list --ispc --json"))).unwrap();
    assert_eq!(as_json.iter().find(|builtin| builtin["name"] == "__movmsk").unwrap()["item"], "Mask::to_bits");
    assert_refused(&mut kernlib("list --ispc --target cedar-r600--"), 2, &["--ispc", "--target"]);
}
