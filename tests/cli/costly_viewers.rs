//! Work ends with its asker, and holds up nobody else.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use crate::support::*;

/// It takes minutes on [`long_lines`].
const COSTLY: &str = "(?:[a-z].{0,100}){60}!";

fn long_lines() -> Sandbox {
    let host = Sandbox::new();
    host.log_of("long", "head -c 3000000 /dev/urandom | base64 -w 60000; echo the-end");
    host.log_of("scrap", "echo scrap");
    host
}

/// The processor time that a process has used, in hundredths of a second.
fn ticks(pid: u32) -> u64 {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
    fields.skip(11).take(2).map(|field| field.parse::<u64>().unwrap()).sum()
}

/// The owner searches, reads and removes while `asker` makes costly searches. Then the asker leaves.
fn owner_goes_on(host: &Sandbox, asker: &Sandbox, task: &str) {
    let (server, _) = host.pids();
    let before = ticks(server);
    let mut searches = [(); 3].map(|()| asker.follow(&["search", "-E", COSTLY, task]));
    until(|| (ticks(server) > before + 100).then_some(()).ok_or("for the searches to get going"));

    assert!(host.ok(&["search", "the-end"]).ends_with(":the-end\n"));
    assert_eq!(asker.ok(&["log", task, "-n", "1"]), "the-end\n");
    host.ok(&["rm", "scrap"]);
    assert!(searches.iter_mut().all(|search| search.child.try_wait().unwrap().is_none()));

    drop(searches);
    let left_at = ticks(server);
    until(|| {
        let before = ticks(server);
        sleep(Duration::from_millis(300));
        (ticks(server) == before).then_some(()).ok_or("for the server to rest")
    });
    assert!(ticks(server) < left_at + 200, "the work went on");
}

#[test]
fn a_viewers_search_does_not_hold_up_the_owner() {
    let host = long_lines();
    let link = host.ok(&["share", "long"]);
    let viewer = Sandbox::new();
    owner_goes_on(&host, &viewer, link.trim());
    assert!(
        viewer.error(2, &["search", "-E", &"a".repeat(1025), link.trim()]).contains("at most 1024 bytes")
    );
}

#[test]
fn one_search_of_the_owners_does_not_hold_up_another() {
    let host = long_lines();
    owner_goes_on(&host, &host, "long");
}
