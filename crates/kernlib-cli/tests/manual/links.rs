//! The links between pages, and to files of the checkout.

use kernlib_testkit::manual::{links, pages, read};
use kernlib_testkit::root;
use std::path::Path;

/// The anchor that GitHub gives a heading.
fn anchor(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    Some(title.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), ""))
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in links(&page).into_iter().filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((&link, ""));
            let file = if file.is_empty() { page.clone().into() } else { Path::new(&page).with_file_name(file) };
            let has_heading = || read(file.to_str().unwrap()).lines().filter_map(anchor).any(|each| each == heading);
            if !(root().join(&file).exists() && (heading.is_empty() || has_heading())) {
                broken.push(format!("{page}: {link}"));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
