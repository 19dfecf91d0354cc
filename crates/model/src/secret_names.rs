//! Names that say that they hold a secret.

/// Nothing declares a credential in a provider's block sensitive, so its name has to tell.
const SECRET_WORDS: [&str; 9] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "credential",
    "private_key",
    "api_key",
    "access_key",
];

/// Whether a name, or a text with names in it, says that it holds a secret. A name that ends in
/// `_wo` is that of a write-only argument.
pub fn names_a_secret(text: &str) -> bool {
    let text = text.to_lowercase().replace('-', "_");
    text.ends_with("_wo") || SECRET_WORDS.iter().any(|word| text.contains(word))
}
