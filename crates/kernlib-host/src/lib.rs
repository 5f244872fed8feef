//! What this machine offers: its vector instructions, and a folder for caches.

#![cfg_attr(not(feature = "std"), no_std)]

mod instructions;

pub use instructions::Instructions;

/// kernlib's folder among the user's caches, unless the user has no home. It may not exist yet.
#[cfg(feature = "cache")]
pub fn cache_folder() -> Option<std::path::PathBuf> {
    use etcetera::BaseStrategy;
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("kernlib"))
}
