//! One TLS configuration for all connections. The system's roots are read when a certificate first needs them.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::ring::kx_group;
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::Error;

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, and builds far more quickly than aws-lc"
)]
pub(super) fn client_config(ca_cert: Option<&Path>, insecure: bool) -> Result<ClientConfig, Error> {
    // In the order of browsers. The library's own puts P-384 first, which costs far more CPU than X25519.
    let kx_groups = vec![kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
    let provider = Arc::new(CryptoProvider { kx_groups, ..rustls::crypto::ring::default_provider() });
    let own = ca_cert.map(|path| OwnRoots::read(path, &provider)).transpose()?;
    let verifier = Verifier { provider: provider.clone(), insecure, own, system: OnceLock::new() };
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
