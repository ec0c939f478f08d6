//! A folder served by nginx on loopback, whose log counts the pages that a crawler really fetched.

use std::collections::BTreeSet;
use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use dragline_tests::{Certificates, Running, Workspace, free_port, wait_until};
use rcgen::{PKCS_ECDSA_P384_SHA384, SignatureAlgorithm};

#[derive(Clone, Copy, PartialEq)]
pub enum Transport {
    Plain,
    /// HTTP/1.1 over TLS with this kind of server key, with gzip.
    Https(&'static SignatureAlgorithm),
    /// HTTP/2 over TLS, with gzip.
    Http2,
    /// Plain HTTP/1.1, with br.
    Brotli,
}

pub struct Nginx {
    pub origin: String,
    folder: Workspace,
    _process: Running,
}

impl Nginx {
    pub fn serve(site: &Path, transport: Transport) -> Self {
        let key = if let Transport::Https(key) = transport { key } else { &PKCS_ECDSA_P384_SHA384 };
        let (folder, port, certificates) =
            (Workspace::default(), free_port(), Certificates::with_key("127.0.0.1", key));
        folder.write("root.pem", certificates.root);
        folder.write("server.pem", certificates.leaf + &certificates.key);
        // Bodies are compressed beforehand, so that the server takes little of the machine.
        let compress = |command: &str| {
            let script = format!("cp -rL \"$0\" site; find site -name '*.html' -exec {command} {{}} +");
            assert!(
                Command::new("sh")
                    .args(["-c", &script])
                    .arg(site)
                    .current_dir(folder.path(""))
                    .status()
                    .unwrap()
                    .success()
            );
            folder.path("site")
        };
        let tls = "ssl_certificate server.pem; ssl_certificate_key server.pem; ssl_protocols TLSv1.3; gzip_static on;";
        let br = "location ~ \\.html$ { types { text/html br; } add_header Content-Encoding br; try_files $uri.br =404; }";
        let (root, scheme, listen, settings) = match transport {
            Transport::Plain => (site.to_owned(), "http", "", ""),
            Transport::Https(_) => (compress("gzip -k"), "https", "ssl", tls),
            Transport::Http2 => (compress("gzip -k"), "https", "ssl http2", tls),
            Transport::Brotli => (compress("brotli -q 5"), "http", "", br),
        };
        let root = root.display();
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path .;"))
            .concat();
        folder.write(
            "nginx.conf",
            format!(
                "daemon off; master_process off; pid pid; events {{ worker_connections 4096; }}
                 http {{ include /etc/nginx/mime.types; sendfile on; keepalive_requests 1000000; {temporary}
                   log_format served '$status $sent_http_content_type $request_uri';
                   access_log access.log served buffer=256k flush=100ms;
                   server {{ listen 127.0.0.1:{port} {listen} backlog=4096; root {root}; {settings} }} }}"
            ),
        );
        let process = Command::new("nginx")
            .args(["-e", "error.log", "-c", "nginx.conf", "-p"])
            .arg(folder.path(""))
            .spawn();
        let process = Running(process.expect("nginx is not installed"));
        wait_until("nginx to listen", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self { origin: format!("{scheme}://127.0.0.1:{port}"), folder, _process: process }
    }

    pub fn root_certificate(&self) -> PathBuf {
        self.folder.path("root.pem")
    }

    /// The distinct HTML pages served since the last call.
    pub fn take_pages(&self) -> Vec<String> {
        std::thread::sleep(Duration::from_millis(200));
        let log = String::from_utf8_lossy(&fs::read(self.folder.path("access.log")).unwrap()).into_owned();
        self.folder.write("access.log", "");
        let targets: BTreeSet<&str> =
            log.lines().filter_map(|line| line.strip_prefix("200 text/html ")).collect();
        targets.into_iter().map(|target| format!("{}{target}", self.origin)).collect()
    }
}
