//! A certificate for loopback, made afresh for each test.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};

/// A server's certificate and key, and the root that signed it, in PEM form.
pub struct Certificates {
    /// The root.
    pub root: String,
    /// The server's certificate.
    pub leaf: String,
    /// The server's key.
    pub key: String,
}

impl Certificates {
    /// Certificates for a server of this name or address.
    pub fn new(name: &str) -> Self {
        Self::with_key(name, &rcgen::PKCS_ECDSA_P256_SHA256)
    }

    /// The server's key is of this kind. The root's is P-384, as those of public authorities often are.
    pub fn with_key(name: &str, kind: &'static rcgen::SignatureAlgorithm) -> Self {
        let mut root = CertificateParams::default();
        root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        root.distinguished_name.push(rcgen::DnType::CommonName, "test root");
        let root_key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap();
        let root = CertifiedIssuer::self_signed(root, root_key).unwrap();
        let key = KeyPair::generate_for(kind).unwrap();
        let leaf = CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, &root).unwrap();
        Self { root: root.pem(), leaf: leaf.pem(), key: key.serialize_pem() }
    }

    /// One certificate that is its own root, as `openssl req -x509` makes it, valid until that year.
    pub fn self_signed(name: &str, until: i32) -> Self {
        let (mut params, key) =
            (CertificateParams::new([name.to_owned()]).unwrap(), KeyPair::generate().unwrap());
        (params.is_ca, params.not_after) =
            (IsCa::Ca(BasicConstraints::Unconstrained), rcgen::date_time_ymd(until, 1, 1));
        let leaf = params.self_signed(&key).unwrap().pem();
        Self { root: leaf.clone(), leaf, key: key.serialize_pem() }
    }
}
