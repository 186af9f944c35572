//! Points in time on the command line.

use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use medulla_model::time::Timestamp;

/// Reads RFC 3339, a time on this machine's clock with or without its date, or a time ago.
pub fn parse(text: &str) -> Result<Timestamp, &'static str> {
    read(text, medulla_local::now(), TimeZone::system())
}

fn read(text: &str, now: Timestamp, zone: TimeZone) -> Result<Timestamp, &'static str> {
    const HELP: &str = "write it like 10m, 14:05, 2027-01-02 14:05:30 or 2027-01-02T14:05:30Z";
    let text = text.trim().to_uppercase();
    let ago = text.trim_end_matches("AGO").trim_start_matches('-').trim();
    let stamp = |time: jiff::Timestamp| Timestamp(time.as_millisecond().max(0) as u64);
    let local = |time: DateTime| match zone.to_ambiguous_timestamp(time).unambiguous() {
        Ok(time) => Ok(stamp(time)),
        Err(_) => Err("the clocks changed around that time; add its offset, as in +01:00"),
    };
    let clock = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%p", "%I:%M%p"]
        .iter()
        .find_map(|form| Time::strptime(form, text.replace(' ', "")).ok());
    if text == "NOW" {
        Ok(now)
    } else if let Ok(time) = text.parse() {
        Ok(stamp(time))
    } else if let Some(clock) = clock {
        // A time of day means the last time that the clock showed it.
        let today = zone.to_datetime(jiff::Timestamp::from_millisecond(now.0 as i64).or(Err(HELP))?);
        local(
            if clock <= today.time() { today.date() } else { today.date().yesterday().or(Err(HELP))? }
                .to_datetime(clock),
        )
    } else if let Some(time) = text.parse().ok().filter(|_| text.contains(':')) {
        local(time)
    } else if ago.contains(char::is_alphabetic) {
        Ok(now - crate::duration::parse(ago).or(Err(HELP))?)
    } else {
        Err(HELP)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_people_type_them() {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let read = |text| read(text, Timestamp(1_798_898_400_000), zone.clone()).map(|time| time.to_string());
        assert_eq!(read("now").unwrap(), "2027-01-02T14:00:00.000Z");
        for text in [
            "10m",
            "10 min ago",
            "-600S",
            "14:50",
            " 2:50 pm",
            "2027-01-02 14:50",
            "2027-01-02t13:50:00z",
            "2027-01-02 15:50:00+02:00",
        ] {
            assert_eq!(read(text).unwrap(), "2027-01-02T13:50:00.000Z", "{text}");
        }
        assert_eq!(read("23:30:01.5").unwrap(), "2027-01-01T22:30:01.500Z");
        for text in ["", "10", "yesterday", "01/02/2027 14:50", "25:00", "2026-10-25 02:30"] {
            assert!(read(text).is_err(), "{text}");
        }
    }
}
