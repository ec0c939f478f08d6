//! TLS, HTTP/2, proxies, and servers that misbehave.

use std::convert::Infallible;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use dragline::Reason;
use dragline_tests::{Certificates, Finished, Reply, Server, Workspace, free_port};
use http_body_util::Full;
use hyper::server::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::pki_types::pem::PemObject;

/// Serves pages whose title is the HTTP version, and gives the URL.
#[expect(deprecated, reason = "the provider that the product uses")]
fn serve_tls(
    runtime: &tokio::runtime::Runtime,
    certificates: &Certificates,
    protocol: &'static str,
) -> String {
    let leaf = PemObject::from_pem_slice(certificates.leaf.as_bytes()).unwrap();
    let key = PemObject::from_pem_slice(certificates.key.as_bytes()).unwrap();
    let mut config =
        rustls::ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![leaf], key)
            .unwrap();
    config.alpn_protocols = vec![protocol.into()];
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("https://{}/", listener.local_addr().unwrap());
    let service = hyper::service::service_fn(|request: http::Request<_>| async move {
        let page = format!("<title>{:?}</title><a href=/1>x</a><a href=/2>x</a>", request.version());
        Ok::<_, Infallible>(http::Response::new(Full::new(Bytes::from(page))))
    });
    runtime.spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let accept = acceptor.accept(socket);
            tokio::spawn(async move {
                let stream = TokioIo::new(accept.await.ok()?);
                match protocol {
                    "h2" => {
                        http2::Builder::new(TokioExecutor::new()).serve_connection(stream, service).await.ok()
                    }
                    _ => http1::Builder::new().serve_connection(stream, service).await.ok(),
                }
            });
        }
    });
    url
}

#[test]
fn certificates_are_verified_and_both_http_versions_work() {
    let (runtime, space) = (tokio::runtime::Runtime::new().unwrap(), Workspace::default());
    let cases = [
        (Certificates::new("127.0.0.1"), "h2", Some("HTTP/2.0")),
        (Certificates::new("127.0.0.1"), "http/1.1", Some("HTTP/1.1")),
        (Certificates::self_signed("127.0.0.1", 3000), "h2", Some("HTTP/2.0")),
        (Certificates::self_signed("127.0.0.1", 2001), "h2", None),
        (Certificates::self_signed("other.test", 3000), "h2", None),
        (Certificates::new("other.test"), "h2", None),
    ];
    for (certificates, protocol, title) in cases {
        let url = serve_tls(&runtime, &certificates, protocol);
        space.write("root.pem", &certificates.root);
        let trusting = space.run(&["crawl", &url, "--ca-cert", "root.pem"]).record("/");
        assert_eq!(
            (trusting.title.as_deref(), trusting.reason),
            (title, title.is_none().then_some(Reason::Tls))
        );
        assert_eq!(space.run(&["crawl", &url]).exits(1).reason("/"), Some(Reason::Tls));
        assert_eq!(space.run(&["crawl", &url, "--insecure"]).exits(0).records().len(), 3);
    }
}

#[test]
fn the_environments_proxy_gets_its_login_and_no_proxy_is_heeded() {
    let (proxy, site, space) = (
        Server::start(|_| Reply::leaf("proxied")),
        Server::on_host(2, |_| Reply::leaf("direct")),
        Workspace::default(),
    );
    let fetch = |variables: &[(&str, &str)]| -> Finished {
        space.command(&["fetch", &site.url("/")]).envs(variables.iter().copied()).output().unwrap().into()
    };
    let through = format!("http://me:p%40ss@{}", proxy.address);
    let title = |variables: &[(&str, &str)]| fetch(variables).exits(0).record("/").title.unwrap();
    assert_eq!(title(&[("HTTP_PROXY", ""), ("http_proxy", &through)]), "proxied");
    assert_eq!(title(&[("ALL_PROXY", &through), ("NO_PROXY", "other.test")]), "proxied");
    assert!(
        site.hits().is_empty()
            && proxy.hits().iter().all(|hit| hit.header("proxy-authorization") == "Basic bWU6cEBzcw==")
    );
    let refusal = fetch(&[("http_proxy", "htp://me:hush@127.0.0.1:1")]).exits(2).stderr;
    assert!(
        refusal.contains("http_proxy") && !refusal.contains("hush") && site.hits().is_empty(),
        "{refusal}"
    );
    assert_eq!(title(&[("ALL_PROXY", &through), ("no_proxy", "other.test, 127.0.0.0/8")]), "direct");
}

#[test]
fn a_socks_proxy_gets_its_login_and_the_name() {
    let (listener, site) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Server::start(|_| Reply::leaf("behind")));
    let (proxy, target) = (format!("socks5h://me:hush@{}", listener.local_addr().unwrap()), site.address);
    let greeted = std::thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        let heard = [&[5, 2][..], &[1, 0], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]].map(|answer| {
            let mut message = [0; 64];
            let length = client.read(&mut message).unwrap();
            client.write_all(answer).unwrap();
            message[..length].to_vec()
        });
        let server = TcpStream::connect(target).unwrap();
        for (mut from, mut to) in
            [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)]
        {
            std::thread::spawn(move || std::io::copy(&mut from, &mut to));
        }
        heard
    });
    let run = Workspace::default().run(&["fetch", "http://a.test/", "--proxy", &proxy, "--ignore-robots"]);
    assert_eq!(run.record("/").title.as_deref(), Some("behind"));
    assert_eq!(
        greeted.join().unwrap()[1..],
        [b"\x01\x02me\x04hush".to_vec(), b"\x05\x01\x00\x03\x06a.test\x00\x50".to_vec()]
    );
}

#[test]
fn a_proxy_that_is_down_or_refuses_is_never_bypassed() {
    let (site, refusing) = (Server::start(|_| Reply::leaf("direct")), Server::start(|_| Reply::status(407)));
    for proxy in [refusing.url(""), format!("socks5://127.0.0.1:{}", free_port())] {
        let run = Workspace::default().run(&["fetch", &site.url("/"), "--proxy", &proxy, "--retries", "0"]);
        assert_eq!((run.exits(1).reason("/"), site.hits().len()), (Some(Reason::Proxy), 0));
    }
}

#[test]
fn requests_leave_from_the_bound_address() {
    let (site, space) = (Server::start(|_| Reply::leaf("ok")), Workspace::default());
    space.write("requests.jsonl", format!(r#"{{"url": "{}", "bind": "127.0.0.8"}}"#, site.url("/own")));
    space.run(&["fetch", &site.url("/job"), "--requests", "requests.jsonl", "--bind", "127.0.0.7"]).exits(0);
    assert_eq!(
        ["/job", "/own"].map(|target| site.hits_of(target)[0].peer.ip().to_string()),
        ["127.0.0.7", "127.0.0.8"]
    );
}

#[test]
fn each_kind_of_bad_answer_has_its_reason_and_the_crawl_goes_on() {
    let gzip = |data: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(data).unwrap();
        encoder.finish().unwrap()
    };
    let coded = |body: Vec<u8>| Reply::html(body).header("Content-Encoding", "gzip");
    let page = gzip(b"<title>whole</title>");
    let cases = [
        ("/garbage", Reply::raw("SSH-2.0\r\n\r\n"), Some(Reason::Protocol)),
        ("/silent", Reply::raw(""), Some(Reason::Connect)),
        (
            "/cut",
            Reply::raw("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 99\r\n\r\n<p>"),
            Some(Reason::Truncated),
        ),
        ("/cut-gzip", coded(page[..page.len() - 12].to_vec()), Some(Reason::Truncated)),
        ("/not-gzip", coded(b"<title>plain</title>".to_vec()), Some(Reason::ContentEncoding)),
        ("/bomb", coded(gzip(&vec![b' '; 1 << 20]).repeat(2000)), Some(Reason::TooLarge)),
        ("/huge-header", Reply::leaf("x").header("X", &"x".repeat(1 << 20)), Some(Reason::Protocol)),
        ("/slow", Reply::leaf("x").after(Duration::from_secs(30)), Some(Reason::Timeout)),
        ("/pdf", Reply::status(200).with_body("%PDF-1.7"), Some(Reason::ContentType)),
        (
            "/sloppy",
            Reply::raw("HTTP/1.0 200 OK\nBad header\nContent-Type : text/html\nX: a\n b\n\n<p>"),
            None,
        ),
        (
            "/many-headers",
            (0..200).fold(Reply::leaf("x"), |reply, n| reply.header("X", &n.to_string())),
            None,
        ),
        ("/odd`{|}\"?q=`{|}^\\", Reply::leaf("x"), None),
    ];
    let routes = cases.clone();
    let site = Server::start(move |hit| {
        routes.iter().find(|case| case.0 == hit.target).map_or(Reply::leaf("other"), |case| case.1.clone())
    });
    let urls = cases.each_ref().map(|case| site.url(case.0).replace("{|}", "|"));
    let args = ["fetch", "--retries", "0", "--timeout", "5s", "--max-body", "2MiB"]
        .into_iter()
        .chain(urls.iter().map(String::as_str));
    let run = Workspace::default().run(&args.collect::<Vec<_>>()).exits(0);
    for ((target, _, reason), url) in cases.iter().zip(&urls) {
        assert_eq!(run.reason(url.parse::<dragline::WebUrl>().unwrap().target()), *reason, "{target}");
    }
}

#[test]
fn more_hosts_than_open_files_are_all_fetched() {
    let hosts: Vec<Server> = (2..200).map(|host| Server::on_host(host, |_| Reply::leaf("ok"))).collect();
    let space = Workspace::default();
    space.write("list.txt", hosts.iter().map(|host| host.url("/\n")).collect::<String>());
    let limited = format!(
        "ulimit -n 128; exec {} fetch --urls list.txt --retries 0 --strict",
        dragline_tests::binary().display()
    );
    let run: Finished = std::process::Command::new("sh")
        .args(["-c", &limited])
        .env_clear()
        .current_dir(space.path(""))
        .output()
        .unwrap()
        .into();
    assert!(run.stderr.contains("limit on open files"), "{}", run.stderr);
    assert_eq!(run.exits(0).records().len(), hosts.len());
}
