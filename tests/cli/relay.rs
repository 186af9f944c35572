//! Operating a relay.

use std::fs;
use std::net::TcpStream;

use crate::support::*;

#[test]
fn hosts_need_the_token_and_viewers_do_not() {
    let (mut host, remote) = (Sandbox::new(), Sandbox::new());
    let token_file = host.path().join("token");
    fs::write(&token_file, "\u{feff}open sesame\r\n\r\n").unwrap();
    let relay = Relay::start(&["--token-file", token_file.to_str().unwrap()]);
    host.log_of("t", "echo hello");
    assert!(host.error(1, &["share", "t", "--relay", &relay.url()]).contains("MEDULLA_RELAY_TOKEN"));

    let config = |url: &str| format!("\u{feff}relay = \"{url}\"\r\n\r\nrelay_token = \"open sesame\"\r\n");
    fs::write(host.home.join("config.toml"), config("https://another.example")).unwrap();
    assert!(host.error(1, &["share", "t", "--relay", &relay.url()]).contains("token"));
    fs::write(host.home.join("config.toml"), config(&relay.url())).unwrap();
    assert_eq!(remote.ok(&["log", &host.ok(&["share", "t"])]), "hello\n");
    host.set("MEDULLA_RELAY_TOKEN", "wrong");
    assert!(host.error(1, &["share", "t"]).contains("token"));

    assert!(relay.get("/metrics", "").starts_with("HTTP/1.1 401"));
    let metrics = relay.get("/a/metrics", "authorization: Bearer open sesame\r\n");
    assert!(
        metrics.contains("medulla_relay_hosts 1\n") && metrics.contains(r#"refusals_total{reason="token"}"#)
    );
}

#[test]
fn clients_verify_the_relays_certificate() {
    let (mut host, mut remote) = (Sandbox::new(), Sandbox::new());
    let issued = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let [certificate, key] =
        [("cert.pem", issued.cert.pem()), ("key.pem", issued.signing_key.serialize_pem())].map(
            |(name, pem)| {
                fs::write(host.path().join(name), pem.replace('\n', "\r\n")).unwrap();
                host.path().join(name).to_str().unwrap().to_owned()
            },
        );
    let relay = Relay::start(&["--tls-cert", &certificate, "--tls-key", &key]);
    let url = format!("https://localhost:{}", relay.port);
    host.log_of("t", "echo hello");
    assert!(host.error(1, &["share", "t", "--relay", &url]).contains("certificate"));

    host.set("SSL_CERT_FILE", &certificate);
    assert!(
        host.error(1, &["share", "t", "--relay", &url.replace("localhost", "127.0.0.1")])
            .contains("certificate")
    );
    let link = host.ok(&["share", "t", "--relay", &url]);
    assert!(remote.error(1, &["log", &link]).contains("certificate"));
    remote.set("SSL_CERT_FILE", &certificate);
    for push in ["1", "0"] {
        remote.set("MEDULLA_INBOX_WS", push);
        assert_eq!(remote.ok(&["log", &link]), "hello\n");
    }
    assert!(
        host.error(1, &["relay", "--listen", "127.0.0.1:0", "--tls-cert", &key, "--tls-key", &key])
            .contains("no certificate")
    );
}

#[test]
fn the_page_and_the_health_check_are_served_under_any_prefix() {
    let relay = Relay::start(&[]);
    for prefix in ["", "/a/b", "/viewer"] {
        assert!(relay.get(&format!("{prefix}/viewer/old/main.js"), "").contains("no-store"));
        assert!(relay.get(&format!("{prefix}/healthz"), "").ends_with("\r\n\r\nok\n"));
        assert!(
            relay
                .get(&format!("{prefix}/s/anything"), "")
                .contains("content-security-policy: default-src 'none'")
        );
    }
    let listing = relay.get("/s/a?relay=https://b.example/path&relay=https://*.c;d&relay=data:", "");
    assert!(listing.contains("connect-src 'self' https://b.example wss://b.example\r\n"), "{listing}");
    for path in ["/viewer/..%2fCargo.toml", "/viewer/x/..%2fCargo.toml", "/viewer/x/../viewer/x.js"] {
        assert!(relay.get(path, "").starts_with("HTTP/1.1 404"));
    }
    let named: Vec<_> =
        listing.split(r#"=".."#).skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(named.iter().any(|path| path.ends_with("/noise.js")), "{listing}");
    for path in named {
        assert!(relay.get(path, "").contains("immutable"), "{path}");
    }
}

#[test]
fn what_is_too_large_too_slow_or_too_many_is_refused() {
    let relay = Relay::start(&["--max-connections", "2"]);
    let post = |length| relay.post("/v1/post", &vec![0xff; length]);
    until_contains("HTTP/1.1 400", || post(100));
    until_contains("HTTP/1.1 413", || post(1_200_000));

    let dawdlers = until(|| {
        let dawdlers = [(); 2].map(|()| TcpStream::connect(("127.0.0.1", relay.port)).unwrap());
        relay.exchange(b"").starts_with("HTTP/1.1 503").then_some(dawdlers).ok_or("for the relay to be full")
    });
    until_contains("200 OK", || relay.get("/healthz", ""));
    drop(dawdlers);
}
