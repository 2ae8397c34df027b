//! Ids and times, as stored files spell them.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// A random UUID, in lower case with hyphens.
pub fn new_id() -> String {
    let bits = u128::from(crate::random()) << 64 | u128::from(crate::random());
    uuid::Builder::from_random_bytes(bits.to_le_bytes()).into_uuid().to_string()
}

pub fn now_ms() -> u64 {
    to_ms(SystemTime::now())
}

pub fn to_ms(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

/// Such as `2026-08-21T21:48:03.847Z`.
pub fn iso(ms: u64) -> String {
    const YEAR_10000: u64 = 253_402_300_800_000;
    let time = UNIX_EPOCH + Duration::from_millis(ms.min(YEAR_10000 - 1));
    humantime::format_rfc3339_millis(time).to_string()
}

pub fn from_iso(text: &str) -> Option<u64> {
    humantime::parse_rfc3339_weak(text).ok().map(to_ms)
}

/// How far the user's clock is ahead of UTC.
pub fn offset_ms() -> i64 {
    const QUARTER_HOUR: f64 = 900_000.0;
    let crate::LocalTime { year, month, day, hour, minute, second } = crate::local_time();
    let local = from_iso(&format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}Z"));
    let ahead = local.map_or(0.0, |local| local as f64 - now_ms() as f64);
    ((ahead / QUARTER_HOUR).round() * QUARTER_HOUR) as i64
}

/// The time on the user's clock, as [`iso`] without the zone.
pub fn local(ms: u64, offset_ms: i64) -> String {
    iso(ms.saturating_add_signed(offset_ms)).trim_end_matches('Z').into()
}
