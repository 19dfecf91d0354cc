//! Headless Chromium, driven through the DevTools protocol on a pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

/// The widths of a laptop's window and of a phone's, in pixels.
pub const WIDE: u32 = 1280;
pub const NARROW: u32 = 390;

fn chromium() -> Option<PathBuf> {
    ["google-chrome", "chromium", "chromium-browser"]
        .iter()
        .find_map(|name| which::which(name).ok())
}

pub fn lack() -> Option<&'static str> {
    chromium().is_none().then_some("Chromium is not on PATH")
}

pub struct Browser {
    child: Child,
    replies: BufReader<ChildStdout>,
    session: Json,
    last_id: u64,
    /// Uncaught exceptions, dialogs, and requests for anything but the page itself.
    pub incidents: Vec<Json>,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub fn open(page: &Path) -> Self {
        let profile = tempfile::tempdir().unwrap();
        // Chromium speaks on descriptors 3 and 4. No name resolves, so it stays on this machine.
        let mut child = Command::new("sh")
            .args(["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"])
            .arg(chromium().unwrap())
            .args([
                "--headless",
                "--no-sandbox",
                "--remote-debugging-pipe",
                "--disable-background-networking",
                "--hide-scrollbars",
            ])
            .args([
                "--host-resolver-rules=MAP * ~NOTFOUND",
                &format!("--user-data-dir={}", profile.path().display()),
            ])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Self {
            child,
            replies,
            session: Json::Null,
            last_id: 0,
            incidents: Vec::new(),
            _profile: profile,
        };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        browser.session = browser.call(
            "Target.attachToTarget",
            json!({ "targetId": target["targetId"], "flatten": true }),
        )["sessionId"]
            .take();
        for domain in ["Page", "Runtime", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.set_width(WIDE);
        browser.call("Page.navigate", json!({ "url": format!("file://{}", page.display()) }));
        crate::support::eventually("the page's load", || {
            browser.eval("location.protocol + document.readyState") == "file:complete"
        });
        browser
    }

    pub fn call(&mut self, method: &str, params: Json) -> Json {
        self.last_id += 1;
        let mut request = json!({ "id": self.last_id, "method": method, "params": params });
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        write!(self.child.stdin.as_mut().unwrap(), "{request}\0").unwrap();
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            let mut message: Json =
                serde_json::from_slice(bytes.strip_suffix(&[0]).expect("Chromium ended")).unwrap();
            if message["id"] == self.last_id {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            let url = message["params"]["request"]["url"].as_str();
            if message["method"] == "Runtime.exceptionThrown"
                || url.is_some_and(|url| !url.ends_with(".html") && !url.starts_with("data:"))
            {
                self.incidents.push(message);
            }
        }
    }

    pub fn eval(&mut self, expression: &str) -> Json {
        let mut reply = self.call(
            "Runtime.evaluate",
            json!({ "expression": expression, "returnByValue": true, "awaitPromise": true }),
        );
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply}");
        reply["result"]["value"].take()
    }

    pub fn text(&mut self, selector: &str) -> String {
        let script = format!(
            "[...document.querySelectorAll({})].map(it => it.textContent).join('|')",
            json!(selector)
        );
        self.eval(&script).as_str().unwrap().to_owned()
    }

    /// Real key presses, so that the browser's own handling is tested too.
    pub fn press(&mut self, keys: &[&str]) {
        for key in keys {
            let codes = [
                ("Tab", 9, ""),
                ("Enter", 13, "\r"),
                ("Escape", 27, ""),
                ("ArrowDown", 40, ""),
                ("ArrowRight", 39, ""),
            ];
            let (code, text) =
                codes.iter().find(|it| it.0 == *key).map_or((0, *key), |it| (it.1, it.2));
            for kind in ["keyDown", "keyUp"] {
                self.call("Input.dispatchKeyEvent", json!({ "type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text }));
            }
        }
    }

    /// Returns once the page has been drawn at this width.
    pub fn set_width(&mut self, width: u32) {
        self.call(
            "Emulation.setDeviceMetricsOverride",
            json!({ "width": width, "height": 1000, "deviceScaleFactor": 1, "mobile": false }),
        );
        crate::support::eventually("the new width", || self.eval("innerWidth") == width);
        self.eval("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))");
    }

    pub fn prefer(&mut self, scheme: &str) {
        self.call(
            "Emulation.setEmulatedMedia",
            json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
        );
    }

    /// Saved under `target/tmp`, for a person to look at.
    pub fn screenshot(&mut self, name: &str) {
        let shot = self.call("Page.captureScreenshot", json!({}));
        let bytes = BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap();
        std::fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.png")), bytes)
            .unwrap();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It exits when its pipe closes.
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}
