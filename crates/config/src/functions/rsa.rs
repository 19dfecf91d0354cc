//! `rsadecrypt`. It is not constant in time, which is safe only because it decrypts the user's own
//! configuration for the user.

use num_bigint::BigUint;
use tfprobe_model::Type;
use yasna::models::ObjectIdentifier;

use super::Function;
use super::encoding::decode_base64;
use super::text::{on_strings, unchecked_text};
use crate::eval::{EvalError, EvalResult};

const RSA_ENCRYPTION: &[u64] = &[1, 2, 840, 113_549, 1, 1, 1];
/// The key sizes that are supported. Whether an engine takes a shorter key depends on the Go that
/// it was built with.
const KEY_BITS: std::ops::RangeInclusive<u64> = 1024..=16384;
const LEAST_PADDING: usize = 8;

pub(super) fn functions() -> Vec<Function> {
    vec![on_strings("rsadecrypt", ["ciphertext", "privatekey"], Type::String, rsadecrypt)]
}

fn rsadecrypt([ciphertext, key]: [&str; 2]) -> EvalResult<String> {
    let ciphertext = decode_base64(ciphertext)?;
    if !key.contains("-----BEGIN ") {
        return Err(EvalError::invalid("`privatekey` is not in the PEM format"));
    }
    let key = PrivateKey::parse(key).filter(PrivateKey::is_usual).ok_or_else(|| {
        EvalError::not_computable("`privatekey` is not a plain RSA key of 1024 to 16384 bits")
    })?;
    if ciphertext.len() > key.bytes() {
        return Err(EvalError::not_computable("the ciphertext is longer than the key"));
    }
    let message = key.decrypt(&BigUint::from_bytes_be(&ciphertext));
    unchecked_text(message.ok_or_else(|| EvalError::invalid("the key does not decrypt this"))?)
}

struct PrivateKey {
    modulus: BigUint,
    exponent: BigUint,
    primes: [BigUint; 2],
}

impl PrivateKey {
    fn parse(pem: &str) -> Option<Self> {
        let (label, rest) = pem.strip_prefix("-----BEGIN ")?.split_once("-----")?;
        let bytes = decode_base64(rest.split_once(&format!("\n-----END {label}-----"))?.0).ok()?;
        match label {
            "RSA PRIVATE KEY" => Self::from_pkcs1(&bytes),
            "PRIVATE KEY" => Self::from_pkcs8(&bytes),
            "OPENSSH PRIVATE KEY" => Self::from_openssh(&bytes),
            _ => None,
        }
    }

    fn from_pkcs1(der: &[u8]) -> Option<Self> {
        let fields = yasna::parse_der(der, |key| {
            key.collect_sequence_of(|reader| reader.read_bigint_bytes())
        });
        let fields =
            Vec::from_iter(fields.ok()?.iter().map(|(bytes, _)| BigUint::from_bytes_be(bytes)));
        let [_, modulus, _, exponent, p, q, ..] = <[_; 9]>::try_from(fields).ok()?;
        Some(Self { modulus, exponent, primes: [p, q] })
    }

    fn from_pkcs8(der: &[u8]) -> Option<Self> {
        let (algorithm, key) = yasna::parse_der(der, |info| {
            info.read_sequence(|info| {
                info.next().read_u8()?;
                let algorithm = info.next().read_sequence(|algorithm| {
                    let name = algorithm.next().read_oid()?;
                    algorithm.next().read_null().map(|()| name)
                })?;
                Ok((algorithm, info.next().read_bytes()?))
            })
        })
        .ok()?;
        if algorithm != ObjectIdentifier::from_slice(RSA_ENCRYPTION) {
            return None;
        }
        Self::from_pkcs1(&key)
    }

    fn from_openssh(bytes: &[u8]) -> Option<Self> {
        let ([b"none", b"none", b""], rest) = ssh_fields(bytes.strip_prefix(b"openssh-key-v1\0")?)?
        else {
            return None;
        };
        let ([_public, private], _) = ssh_fields(rest.strip_prefix(&1_u32.to_be_bytes())?)?;
        // The private part starts with two check numbers.
        let ([b"ssh-rsa", modulus, _, exponent, _, p, q], _) = ssh_fields(private.get(8..)?)?
        else {
            return None;
        };
        let [modulus, exponent, p, q] = [modulus, exponent, p, q].map(BigUint::from_bytes_be);
        Some(Self { modulus, exponent, primes: [p, q] })
    }

    fn is_usual(&self) -> bool {
        let parts = [&self.exponent, &self.primes[0], &self.primes[1]];
        KEY_BITS.contains(&self.modulus.bits())
            && parts.iter().all(|part| **part < self.modulus)
            && &self.primes[0] * &self.primes[1] == self.modulus
    }

    fn bytes(&self) -> usize {
        self.modulus.bits().div_ceil(8) as usize
    }

    /// Decrypts one block, which holds 0, 2, padding without zeros, 0, and the message.
    fn decrypt(&self, ciphertext: &BigUint) -> Option<Vec<u8>> {
        if *ciphertext >= self.modulus {
            return None;
        }
        let block = ciphertext.modpow(&self.exponent, &self.modulus).to_bytes_be();
        if block.len() + 1 != self.bytes() {
            return None;
        }
        let padded = block.strip_prefix(&[2])?;
        let padding =
            padded.iter().position(|byte| *byte == 0).filter(|end| *end >= LEAST_PADDING)?;
        Some(padded[padding + 1..].to_vec())
    }
}

/// Splits off fields that each start with their length, and returns them with the bytes that
/// follow.
fn ssh_fields<const N: usize>(mut rest: &[u8]) -> Option<([&[u8]; N], &[u8])> {
    let mut fields = [&[][..]; N];
    for field in &mut fields {
        let (length, tail) = rest.split_first_chunk()?;
        (*field, rest) = tail.split_at_checked(u32::from_be_bytes(*length) as usize)?;
    }
    Some((fields, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A key in the PKCS 8 format that was made for this test, and protects nothing.
    const KEY: &str = "\
        MIICdwIBADANBgkqhkiG9w0BAQEFAASCAmEwggJdAgEAAoGBAMoS9GKzfPuHhUO2hiPNEF0DRQWhVzHb3/jIJkTo\
        /xqw+OQMb6Xhnozw8Q202ATxqhOD2h1QjDArYmpBqqRKUTY0mAu3IyaZv/yLbBrAP0PaZwjw2qfcoEZoR9i6QXv9\
        d2fygrcgN2dcBckmShe1DjZ/j+5MFlPCvPNXDT8n44S9AgMBAAECgYBIfWA6ABV3zffagKHCOhACreeWy3gSJMRF\
        5NcFpWfOVWoTtPpgUX2lJdHzjspni6HtekFGftyrcwTNBV2HrjlPS0/7wM2c4oFNoZukioucCDK/FDaPVa25lvh6\
        fYMdw7FBoToPCXVhi+tUaOVQz+rv9HG6fv65DahCZZNikQNegQJBAO8IcXyMweH2J/cc/G0QVOhY5fk5x2F+ptLA\
        XWz4P04Sr8ejpOMuZ+IZrv/hIP8Mn/ttwjRaE+TN0IzA+nFIdlECQQDYauqwm/NA4O9xhAmL9PRC7hvsLVmFM/fo\
        b+x7aoWLn3ZDF4RREPrCECmycgE3XrvUGwpk8l4A5S7Kq6eD/pCtAkEAiOtpNlLabDi4Q9CSt1Z3jG//q3bxQmNt\
        46LU4SqB+JKzpcOTG57lWpojp+apI+9zZG5Go/5FDvbl0vpneqRrQQJBANg+HLrTWMAfAaHfWNqrq9WkrenTdnuO\
        bcum6hh3W3EjqLtpKCEIYka+d6uCFo0I740EZ+Jt+lfSqGqCEiPlnRECQHzX/PXb66u0UEA03VaHrWF1hzmnEWq3\
        EtWUO8PzW0xnaBHJ6zMSjC6/k3LnAh2YEaWM1XskbuWkQz6UyHlsGQU=";
    const CIPHERTEXT: &str = "\
        OAz7lI4t8H2NTmk5HhKNY4NsX6/v5WRBiQNSIysugMVEGLcJKi8UAu624UAEeD9XiGEk7Ee9U/40sbIccvLPdylz\
        +qhAI5t+FoF6fQsFCR4d0kAPasSYt332sjsoyhOt9wWLEMi1GwAyUgGzpKW4KuClLTLELWYrkOVWAzkmt0Q=";

    #[test]
    fn only_a_well_padded_message_is_decrypted() {
        let label = "PRIVATE KEY";
        let key = format!("-----BEGIN {label}-----\n{KEY}\n-----END {label}-----\n");
        assert_eq!(rsadecrypt([CIPHERTEXT, &key]).unwrap(), "hello");
        assert!(rsadecrypt(["YQ==", &key]).unwrap_err().is_invalid());
        assert!(rsadecrypt([CIPHERTEXT, KEY]).unwrap_err().is_invalid());
        assert!(!rsadecrypt([CIPHERTEXT, &key.replace("MII", "AAA")]).unwrap_err().is_invalid());
    }
}
