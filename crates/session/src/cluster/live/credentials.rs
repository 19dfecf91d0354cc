//! The keys, certificate and token of one native control plane.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::json;
use tfprobe_system::error::{Context, Result};
use tfprobe_system::files;

use super::kubeconfig::Access;
use super::random::random_hex;

/// Writes the files that the programs' flags name, and returns an administrator's access.
pub(super) fn write(folder: &Path, port: u16) -> Result<Access> {
    let generate = || -> Result<_, rcgen::Error> {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "tfprobe");
        let authority = CertifiedIssuer::self_signed(params, KeyPair::generate()?)?;
        let key = KeyPair::generate()?;
        let certificate =
            CertificateParams::new(["127.0.0.1".to_owned()])?.signed_by(&key, &authority)?;
        Ok((authority.pem(), certificate.pem(), key.serialize_pem(), KeyPair::generate()?))
    };
    let (authority, certificate, key, accounts) =
        generate().context("cannot make the cluster's keys")?;
    let token = random_hex::<24>()?;
    let access = Access {
        cluster: json!({ "server": format!("https://127.0.0.1:{port}"), "certificate-authority-data": BASE64_STANDARD.encode(authority) }),
        user: json!({ "token": token }),
    };
    files::write(&folder.join("server.crt"), certificate)?;
    files::write(&folder.join("server.key"), key)?;
    files::write(
        &folder.join("accounts.key"),
        accounts.serialize_pem() + &accounts.public_key_pem(),
    )?;
    files::write(&folder.join("tokens.csv"), format!("{token},tfprobe,tfprobe,system:masters\n"))?;
    files::write(&folder.join("kubeconfig"), access.text("default"))?;
    Ok(access)
}
