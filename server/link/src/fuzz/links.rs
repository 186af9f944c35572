//! Links, as they are pasted.

use medulla_damage::damage;
use proptest::prelude::*;

use crate::{Link, ShareKeys};

proptest! {
    #![proptest_config(medulla_damage::config())]

    #[test]
    fn a_damaged_link_is_refused_or_reads_back(damage in damage()) {
        let keys = ShareKeys::from_bytes(&[7; 112]).unwrap();
        let link = Link::new("https://relay.example:8443/path".parse().unwrap(), &keys).to_string();
        if let Ok(link) = String::from_utf8_lossy(&damage.to(link)).parse::<Link>() {
            let again = link.to_string().parse::<Link>().map(|again| again.to_string());
            prop_assert_eq!(again.ok(), Some(link.to_string()));
        }
    }
}
