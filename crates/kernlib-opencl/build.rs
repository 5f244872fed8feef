//! Keeps the library loaded for good, as its threads outlive any `dlclose`.

fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
