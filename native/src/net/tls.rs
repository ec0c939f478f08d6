//! One TLS configuration for all connections. The system's roots are read when a certificate first needs them.

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use hashbrown::HashMap;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::ring::kx_group;
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::Error;

/// A chain that has passed is not checked again for its host this long. Each handshake still proves the server's key.
const VERDICT_SECONDS: u64 = 60;
const MAX_VERDICTS: usize = 256;

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but aws-lc spends 40 ms of each run on gathering entropy"
)]
pub(super) fn client_config(ca_cert: Option<&Path>, insecure: bool) -> Result<ClientConfig, Error> {
    // In the order of browsers. The library's own puts P-384 first, which costs far more CPU than X25519.
    let kx_groups = vec![kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
    let provider = Arc::new(CryptoProvider { kx_groups, ..rustls::crypto::ring::default_provider() });
    let verifier = Verifier::new(provider.clone(), ca_cert, insecure)?;
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.expect("ring supports the default versions").dangerous();
    let mut config = builder.with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

#[derive(Debug)]
struct OwnRoots {
    certificates: Vec<CertificateDer<'static>>,
    verifier: Arc<WebPkiServerVerifier>,
}

impl OwnRoots {
    fn read(path: &Path, provider: &Arc<CryptoProvider>) -> Result<Self, Error> {
        let bytes = std::fs::read(path).map_err(|cause| Error::reading(path, cause))?;
        let mut certificates: Vec<_> = CertificateDer::pem_slice_iter(&bytes).flatten().collect();
        if certificates.is_empty() {
            // Windows exports DER.
            certificates.push(bytes.into());
        }
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone()).build();
        Ok(Self {
            certificates,
            verifier: verifier.map_err(|_| Error::reading(path, "it holds no certificate"))?,
        })
    }
}

#[derive(Debug)]
struct Verifier {
    provider: Arc<CryptoProvider>,
    insecure: bool,
    own: Option<OwnRoots>,
    system: OnceLock<Result<rustls_platform_verifier::Verifier, rustls::Error>>,
    /// When each lately passed. One P-384 signature costs as much to check as ten pages do to crawl.
    passed: Mutex<HashMap<Presented, UnixTime>>,
}

/// All that a verdict rests on, time aside: the name, the certificates and the stapled OCSP answer.
type Presented = (ServerName<'static>, Vec<Vec<u8>>);

impl Verifier {
    fn new(provider: Arc<CryptoProvider>, ca_cert: Option<&Path>, insecure: bool) -> Result<Self, Error> {
        let own = ca_cert.map(|path| OwnRoots::read(path, &provider)).transpose()?;
        Ok(Self { provider, insecure, own, system: OnceLock::new(), passed: Mutex::default() })
    }

    fn verify_chain(
        &self,
        leaf: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(own) = &self.own {
            match own.verifier.verify_server_cert(leaf, chain, name, ocsp, now) {
                Err(rustls::Error::InvalidCertificate(rustls::CertificateError::UnknownIssuer)) => {}
                // A self-signed certificate is commonly marked as a CA's, which chain building refuses in a leaf.
                // Its dates have passed by then, and the user has named these very bytes.
                Err(rustls::Error::InvalidCertificate(rustls::CertificateError::Other(_)))
                    if own.certificates.contains(leaf) =>
                {
                    rustls::client::verify_server_name(&leaf.try_into()?, name)?;
                    return Ok(ServerCertVerified::assertion());
                }
                verdict => return verdict,
            }
        }
        let system =
            self.system.get_or_init(|| rustls_platform_verifier::Verifier::new(self.provider.clone()));
        system.as_ref().map_err(Clone::clone)?.verify_server_cert(leaf, chain, name, ocsp, now)
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.insecure {
            return Ok(ServerCertVerified::assertion());
        }
        let certificates = [leaf].into_iter().chain(chain).map(|certificate| certificate.to_vec());
        let presented = (name.to_owned(), certificates.chain([ocsp.to_vec()]).collect());
        let passed = || self.passed.lock().expect("nothing panics under this lock");
        let is_recent =
            |then: &UnixTime| (then.as_secs()..then.as_secs() + VERDICT_SECONDS).contains(&now.as_secs());
        if passed().get(&presented).is_some_and(is_recent) {
            return Ok(ServerCertVerified::assertion());
        }
        let verdict = self.verify_chain(leaf, chain, name, ocsp, now)?;
        let mut passed = passed();
        if passed.len() >= MAX_VERDICTS {
            passed.clear();
        }
        passed.insert(presented, now);
        Ok(verdict)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(
            message,
            certificate,
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(
            message,
            certificate,
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_verdict_holds_for_one_name_one_chain_and_one_minute() {
        const EXPIRY: u64 = 1_893_456_000;
        let issue = || {
            let mut params = rcgen::CertificateParams::new(["a.test".to_owned()]).unwrap();
            params.not_after = time::OffsetDateTime::from_unix_timestamp(EXPIRY as i64).unwrap();
            params.self_signed(&rcgen::KeyPair::generate().unwrap()).unwrap().der().clone()
        };
        let (trusted, stranger, root) = (issue(), issue(), tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&root, &trusted).unwrap();
        let provider = client_config(None, false).unwrap().crypto_provider().clone();
        let verifier = Verifier::new(provider, Some(root.path()), false).unwrap();
        let passes = |leaf, name: &str, seconds| {
            let now = UnixTime::since_unix_epoch(Duration::from_secs(seconds));
            verifier.verify_server_cert(leaf, &[], &name.try_into().unwrap(), &[], now).is_ok()
        };
        assert!(passes(&trusted, "a.test", EXPIRY - 1));
        assert!(!passes(&trusted, "b.test", EXPIRY - 1) && !passes(&stranger, "a.test", EXPIRY - 1));
        assert!(passes(&trusted, "a.test", EXPIRY + 58) && !passes(&trusted, "a.test", EXPIRY + 59));
    }
}
