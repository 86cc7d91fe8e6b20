//! The notations of families that other programs run and glidefield does not, so that an error can name the family.

/// The family that `text` is written in, with its article, if that is one that we lack. `text` must have no whitespace,
/// and must have failed to parse.
pub(super) fn family(text: &str) -> Option<&'static str> {
    let text = text.to_ascii_lowercase();
    let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    if text.strip_prefix("3d").is_some_and(|rest| starts_with_digit(rest) || rest.starts_with('/')) {
        return Some("a three-dimensional");
    }
    // Each other notation starts with a count, perhaps after a letter. A name, such as `Bounded`, does not.
    let after_letter = text.strip_prefix(['b', 's', 'g', 'r']).unwrap_or(&text);
    if !starts_with_digit(after_letter) && !after_letter.starts_with('/') {
        return None;
    }
    let letters: String = text.matches(char::is_alphabetic).collect();
    if letters.trim_start_matches('r').starts_with("bsfkl") {
        return Some("a BSFKL");
    }
    if text.starts_with('r') && text.contains(',') { by_fields(&text) } else { by_parts(&text) }
}

/// The family of a rule that starts with a range and has commas between its fields, as `R1,I5,S2,B3` does.
fn by_fields(text: &str) -> Option<&'static str> {
    let has = |start: &str| text.split(',').any(|field| field.starts_with(start));
    if has("rb") || has("rs") {
        Some("a regenerating Generations")
    } else if has("g") {
        Some("an extended Generations")
    } else if has("d") {
        Some("a deficient")
    } else if has("i") {
        Some("an integer HROT")
    } else if has("w") {
        Some("a one-dimensional range")
    } else {
        None
    }
}

/// The family of a rule that has birth and survival counts, and then some suffix or further part.
fn by_parts(text: &str) -> Option<&'static str> {
    let parts: Vec<&str> = text.split(['/', '_']).collect();
    let is_durations = |part: &str| part.chars().all(|c| c.is_ascii_digit() || c == '-') && !part.is_empty();
    // In lifelib's spelling, the suffix follows the survival counts and a `d`.
    let after_d = text.rsplit_once('d').map(|(_, rest)| rest);
    let later = parts.get(2..).unwrap_or_default();
    if parts.contains(&"m") {
        Some("a multi-state cyclic")
    } else if later.iter().any(|part| part.starts_with("rb")) {
        Some("a regenerating Generations")
    } else if later.iter().any(|part| part.starts_with('d')) || matches!(after_d, Some("" | "p")) {
        Some("a deficient")
    } else if later.iter().any(|part| is_durations(part) && part.contains('-'))
        || (parts.len() == 1 && after_d.is_some_and(is_durations))
    {
        Some("an extended Generations")
    } else if ["fc", "fe", "c2", "v2", "/k", "/nk"].iter().any(|suffix| text.ends_with(suffix))
        && !text.ends_with("/c2")
    {
        Some("an isotropic range-2")
    } else {
        None
    }
}
