//! What relays do for hosts and viewers, whether there is one or there are several on NATS.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use medulla_link::mailbox::messages::{Envelope, Letter, MAX_PAYLOAD, Owner, Poll, Side};
use medulla_link::mailbox::{Event, Mailbox};
use medulla_link::{Address, MailboxKey};
use medulla_model::share::RelayAccess;
use nix::sys::signal::Signal;
use nkeys::KeyPair;
use serde_json::{Value, json};

use crate::support::*;

const STEPS: &str = "i=0; while :; do echo step $((++i)).; gate; done";

/// Runs each test on both routings, with pushed and with polled delivery.
macro_rules! everywhere {
    ($($test:ident),*) => {$(
        mod $test {
            use super::*;

            #[test]
            fn alone() {
                [false, true].into_iter().for_each(|polls| $test(Cluster::alone(), polls));
            }

            #[test]
            #[ignore = "needs nats-server"]
            fn on_nats() {
                [false, true].into_iter().for_each(|polls| $test(Cluster::on(Nats::start(&[])), polls));
            }
        }
    )*};
}

everywhere!(
    a_link_reads_and_watches,
    letters_pass_only_between_a_host_and_its_own_viewers,
    viewers_outlast_each_relay_in_turn,
    each_end_learns_that_the_other_has_gone
);

fn machines(polls: bool) -> (Sandbox, Sandbox) {
    let mut machines = [Sandbox::new(), Sandbox::new()];
    machines.iter_mut().for_each(|machine| machine.set("MEDULLA_INBOX_WS", if polls { "0" } else { "1" }));
    machines.into()
}

fn a_link_reads_and_watches(cluster: Cluster, polls: bool) {
    let (host, remote) = machines(polls);
    // Text that does not compress fills whole batches of the largest letters.
    let noise = host.log_of("noise", "head -c 3000000 /dev/urandom | base64");
    host.run("t", STEPS);
    let link = cluster.share(&host, &["--all"]);
    let viewer = Viewer::attach(&remote, &format!("{link}/t"));
    assert!(remote.ok(&["log", &format!("{link}/noise")]) == noise);
    for step in 1..=20 {
        viewer.until_shown(&format!("step {step}."));
        host.open_gate();
    }
    assert_eq!(
        cluster.metric("routed_letters_total") + cluster.metric("forwarded_requests_total") > 0,
        cluster.nats.is_some()
    );
    assert_eq!(cluster.metric("dropped_letters_total"), 0);
}

#[tokio::main(flavor = "current_thread")]
async fn letters_pass_only_between_a_host_and_its_own_viewers(cluster: Cluster, polls: bool) {
    let open = async |role| {
        let (key, access) = (MailboxKey::generate(), RelayAccess { poll_only: polls, ..Default::default() });
        let mut mailbox = Mailbox::open(cluster.url.parse().unwrap(), &access, Owner { key, role }).unwrap();
        assert!(matches!(mailbox.next().await, Event::Opened));
        (mailbox, key.address())
    };
    let next =
        async |(mailbox, _): &mut (Mailbox, Address)| match tokio::time::timeout(DEADLINE, mailbox.next())
            .await
        {
            Ok(Event::Received(Envelope { from, payload })) => (from, payload),
            _ => panic!("no letter came"),
        };
    let (mut ours, mut other) =
        (open(Side::Host { token: None }).await, open(Side::Host { token: None }).await);
    let mut viewer = open(Side::Viewer(ours.1)).await;
    let mut snooper = open(Side::Viewer(viewer.1)).await;
    let letter = |byte| Letter { to: Some(viewer.1), payload: vec![byte; MAX_PAYLOAD] };
    let (stray, good) = (letter(0), (1..=50).map(letter).collect::<Vec<_>>());

    other.0.letters.send(stray.clone()).await.unwrap();
    assert_eq!(next(&mut other).await, (Some(viewer.1), Vec::new()));
    snooper.0.letters.send(stray.clone()).await.unwrap();
    assert_eq!(next(&mut snooper).await, (None, Vec::new()));
    viewer.0.letters.send(stray.clone()).await.unwrap();
    assert!(next(&mut ours).await == (Some(viewer.1), stray.payload));
    good.iter().for_each(|letter| ours.0.letters.try_send(letter.clone()).unwrap());
    for letter in good {
        // The word that the host had started may come to a viewer that was not there yet.
        let first = next(&mut viewer).await;
        let received = if first.1.is_empty() { next(&mut viewer).await } else { first };
        assert!(received == (None, letter.payload));
    }
}

fn viewers_outlast_each_relay_in_turn(mut cluster: Cluster, polls: bool) {
    let (host, remote) = machines(polls);
    host.run("t", STEPS);
    let viewer = Viewer::attach(&remote, &cluster.share(&host, &["t"]));
    let mut step = 1;
    for how in [Signal::SIGKILL, Signal::SIGTERM] {
        for index in 0..cluster.relays.len() {
            assert_eq!(cluster.relays[index].stop_with(how).success(), how == Signal::SIGTERM);
            if cluster.nats.is_none() {
                cluster.relays[index].start_again();
            }
            host.open_gate();
            step += 1;
            viewer.until_shown(&format!("step {step}."));
            if cluster.nats.is_some() {
                cluster.relays[index].start_again();
            }
        }
    }
}

fn each_end_learns_that_the_other_has_gone(cluster: Cluster, polls: bool) {
    let (host, remote) = machines(polls);
    host.run("t", STEPS);
    let link = cluster.share(&host, &["t"]);
    let (viewer, leaving) = (Viewer::attach(&remote, &link), Viewer::attach(&remote, &link));
    assert_eq!((cluster.metric("hosts"), cluster.metric("viewers")), (1, 2));
    drop(leaving);
    until_contains("1 watching", || host.ok(&["ls"]));

    host.crash_server();
    host.open_gate();
    viewer.until_shown("step 2.");
    let (relay, rest) = link.split_once("/s/").unwrap();
    let nobody = format!("{relay}/s/{}{}", "A".repeat(22), &rest[22..]);
    let said = remote.command(&["remote", "add", "nobody", &nobody]).output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&said).contains("not on the relay"));
}

#[test]
#[ignore = "needs nats-server"]
fn viewers_outlast_nats_and_relays_say_that_they_are_not_ready_meanwhile() {
    for polls in [false, true] {
        let (mut cluster, (host, remote)) = (Cluster::on(Nats::start(&[])), machines(polls));
        host.run("t", STEPS);
        let link = cluster.share(&host, &["t"]);
        let viewers = [(); 3].map(|()| Viewer::attach(&remote, &link));
        cluster.nats.as_mut().unwrap().stop();
        cluster.relays.iter().for_each(|relay| _ = until_contains("503", || relay.get("/healthz", "")));
        host.open_gate();
        cluster.nats.as_mut().unwrap().start_again();
        cluster.relays.iter().for_each(|relay| _ = until_contains("200 OK", || relay.get("/healthz", "")));
        host.open_gate();
        viewers.iter().for_each(|viewer| _ = viewer.until_shown("step 3."));
        assert_eq!((cluster.metric("nats_disconnections_total"), cluster.metric("hosts")), (3, 1));

        // Relays come back to a quickly restarted server at different times.
        for step in 4..10 {
            cluster.nats.as_mut().unwrap().stop();
            cluster.nats.as_mut().unwrap().start_again();
            host.open_gate();
            viewers.iter().for_each(|viewer| _ = viewer.until_shown(&format!("step {step}.")));
        }
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_polled_mailbox_leaves_a_relay_that_hangs() {
    let nats = Nats::start(&[]);
    let [first, second] = [(); 2].map(|()| Relay::start(&["--nats", &nats.url()]));
    let owner = Owner { key: MailboxKey::generate(), role: Side::Host { token: None } };
    let poll = medulla_model::codec::encode(&Poll { owner, cursor: None, limit: 1 });
    let open = |relay: &Relay| assert!(relay.post("/v1/poll", &poll).contains("200 OK"));
    [&first, &second].into_iter().for_each(open);
    assert_eq!([first.metric("hosts"), second.metric("hosts")], [1, 0]);
    signal(first.pid(), Signal::SIGSTOP);
    open(&second);
    signal(first.pid(), Signal::SIGCONT);
    until(|| (first.metric("hosts") == 0).then_some(()).ok_or("for the first relay to let go"));
    assert_eq!(second.metric("hosts"), 1);
}

#[test]
#[ignore = "needs nats-server"]
fn nats_may_want_a_password_and_tls_and_have_a_small_payload_limit() {
    let (mut operator, (host, remote)) = (Sandbox::new(), machines(true));
    let issued = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let file = |name, text| write(&operator, name, text);
    let (certificate, key) =
        (file("cert.pem", issued.cert.pem()), file("key.pem", issued.signing_key.serialize_pem()));
    let (roomy, cramped) =
        (file("roomy.conf", "max_payload: 64KB".into()), file("cramped.conf", "max_payload: 1KB".into()));
    let nats = Nats::start(&[
        "-c",
        &roomy,
        "--user",
        "relay",
        "--pass",
        "p@ss",
        "--tls",
        "--tlscert",
        &certificate,
        "--tlskey",
        &key,
    ]);
    let url = |password: &str| format!("tls://relay:{password}@localhost:{}", nats.port);
    let refusal =
        |options: &[&str]| operator.error(1, &[&["relay", "--listen", "127.0.0.1:0"], options].concat());

    let wrong = refusal(&["--nats", &url("hunter2"), "--nats-ca", &certificate]);
    assert!(wrong.contains("authorization") && !wrong.contains("hunter2"), "{wrong}");
    assert!(refusal(&["--nats", &url("p%40ss")]).contains("certificate"));
    assert!(refusal(&["--nats", &Nats::start(&["-c", &cramped]).url()]).contains("max_payload"));
    assert!(refusal(&["--nats", &nats.url(), "--nats-creds", &key]).contains("credentials"));
    operator.set("MEDULLA_NATS_URL", "http://hunter2@localhost");
    assert!(!operator.error(1, &["relay", "--listen", "127.0.0.1:0"]).contains("hunter2"));

    let options = ["--nats", &url("p%40ss"), "--nats-ca", &certificate];
    let cluster = Cluster::balance(vec![Relay::start(&options), Relay::start(&options)], Some(nats));
    let noise = host.log_of("noise", "head -c 1000000 /dev/urandom | base64");
    assert!(remote.ok(&["log", &cluster.share(&host, &["noise"])]) == noise);
}

#[test]
#[ignore = "needs nats-server"]
fn nats_may_want_a_credentials_file_and_a_client_certificate() {
    let (directory, (host, remote)) = (Sandbox::new(), machines(false));
    let file = |name, text| write(&directory, name, text);
    let (operator, account, user) = (KeyPair::new_operator(), KeyPair::new_account(), KeyPair::new_user());
    let config = format!(
        "operator: {}\nresolver: MEMORY\nresolver_preload: {{ {}: {} }}",
        jwt(&operator, &operator, json!({"type": "operator", "version": 2})),
        account.public_key(),
        jwt(
            &operator,
            &account,
            json!({"type": "account", "version": 2, "limits": {"subs": -1, "conn": -1, "data": -1, "payload": -1}})
        ),
    );
    // What docs/relay.md says that a relay needs, and no more.
    let subjects = json!({"allow": ["medulla.>"]});
    let rights = json!({"type": "user", "version": 2, "pub": subjects, "sub": subjects, "subs": -1, "data": -1, "payload": -1});
    let section = |name, text| format!("-----BEGIN {name}-----\n{text}\n------END {name}------\n\n");
    let credentials = section("NATS USER JWT", jwt(&account, &user, rights))
        + &section("USER NKEY SEED", user.seed().unwrap());
    let credentials = file("relay.creds", credentials.replace('\n', "\r\n"));
    let issued = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let (certificate, key) =
        (file("cert.pem", issued.cert.pem()), file("key.pem", issued.signing_key.serialize_pem()));
    let config = file("nats.conf", config);
    let nats = Nats::start(&[
        "-c",
        &config,
        "--tlsverify",
        "--tlscacert",
        &certificate,
        "--tlscert",
        &certificate,
        "--tlskey",
        &key,
    ]);

    let url = format!("tls://localhost:{}", nats.port);
    let (place, user) = (["--nats", &url, "--nats-ca", &certificate], ["--nats-creds", &credentials]);
    let identity = ["--nats-cert", &certificate, "--nats-key", &key];
    for half in [&user[..], &identity] {
        directory.error(1, &[&["relay", "--listen", "127.0.0.1:0"], &place[..], half].concat());
    }
    let options = [&place[..], &user, &identity].concat();
    let cluster = Cluster::balance(vec![Relay::start(&options), Relay::start(&options)], Some(nats));
    host.log_of("t", "echo across");
    assert_eq!(remote.ok(&["log", &cluster.share(&host, &["t"])]), "across\n");
    assert!(cluster.metric("routed_letters_total") > 0);
}

/// Writes a file, and gives its path.
fn write(sandbox: &Sandbox, name: &str, text: String) -> String {
    fs::write(sandbox.path().join(name), text).unwrap();
    sandbox.path().join(name).to_str().unwrap().to_owned()
}

/// What NATS's own `nsc` would issue.
fn jwt(issuer: &KeyPair, subject: &KeyPair, claims: Value) -> String {
    let header = json!({"typ": "JWT", "alg": "ed25519-nkey"});
    let body = json!({"iss": issuer.public_key(), "sub": subject.public_key(), "nats": claims});
    let signed = [header, body].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{signed}.{}", URL_SAFE_NO_PAD.encode(issuer.sign(signed.as_bytes()).unwrap()))
}
