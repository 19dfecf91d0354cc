//! The small provider that docs/testing-your-provider.md tests. It serves without TLS, so tfprobe
//! can launch it and an engine cannot.

mod notes;

fn main() -> std::io::Result<()> {
    notes::serve()
}
