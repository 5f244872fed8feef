//! What each bitcode file defines and needs, as LLVM reads it.

use crate::clang::*;
use kernlib_libclc::{Family, TARGETS, Target};
use kernlib_testkit::{root, stdout_of};
use std::collections::BTreeSet;
use std::fs;

fn bitcode_clients() -> impl Iterator<Item = Client> {
    let targets = TARGETS.iter().filter(|target| target.family != Family::Mesa);
    targets.map(|target| Client { target: target.name, gpu: "", release: 22 })
}

fn verify(client: Client, reader: u32) {
    stdout_of(client.at(reader).tool("opt").args(["-passes=verify", "-disable-output"]).arg(client.library()));
}

#[test]
fn every_file_passes_the_verifier_of_each_release() {
    for client in bitcode_clients() {
        RELEASES.into_iter().for_each(|reader| verify(client, reader));
    }
}

#[test]
fn a_file_for_an_older_release_passes_its_verifier() {
    for client in [SM_90, GFX900, CYPRESS] {
        for release in [15, 19] {
            verify(client.at(release), release);
        }
    }
}

#[test]
fn a_file_defines_the_listed_symbols_and_needs_only_what_its_client_supplies() {
    for client in bitcode_clients() {
        assert_eq!(client.symbols("--defined-only"), client.target().symbols(), "{client:?}");
        let mut needed = client.symbols("--undefined-only");
        let from_clspv = |symbol: &str| {
            let name = kernlib_llvm::mangle::name_in(symbol).unwrap_or_default();
            let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
            ["fmax", "fmin", "mul_hi", "spirv.op", "vstore_half_", "vstorea_half_"].contains(&stem)
        };
        needed.retain(|symbol| !(client.target().family == Family::Clspv && from_clspv(symbol)));
        assert_eq!(needed, [""; 0], "{client:?}");
    }
}

/// The list that holds the symbols of `target`.
fn list_of(target: &Target) -> &'static str {
    match target.family {
        Family::R600 => "cedar-r600--",
        Family::Clspv => "clspv64--",
        _ if target.name == "tahiti-amdgcn--" => "tahiti-amdgcn-mesa-mesa3d",
        _ => target.name,
    }
}

#[test]
#[ignore = "needs ../shared"]
fn each_target_defines_all_of_its_shared_list() {
    for target in &TARGETS {
        let list =
            fs::read_to_string(root().join(format!("../shared/libclc-exports/{}.txt", list_of(target)))).unwrap();
        let ours = BTreeSet::from_iter(target.symbols());
        // In that list only an offset of `vstore_half` is a `size_t`, and a pointer follows it.
        let fitted =
            |symbol: &str| if target.name == "clspv--" { symbol.replace("mP", "jP") } else { symbol.to_owned() };
        let missing: Vec<String> = list.lines().map(fitted).filter(|symbol| !ours.contains(symbol)).collect();
        assert!(missing.is_empty(), "{} lacks {} symbols: {}", target.name, missing.len(), missing.join(" "));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_links_are_those_of_the_shared_list() {
    let list = fs::read_to_string(root().join("../shared/libclc-exports/aliases.txt")).unwrap();
    let ours =
        TARGETS.iter().flat_map(|target| target.link_names().map(|link| format!("{link}.bc {}.bc", target.name)));
    assert_eq!(BTreeSet::from_iter(ours), list.lines().map(str::to_owned).collect());
}
