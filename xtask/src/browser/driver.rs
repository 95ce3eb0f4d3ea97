//! Headless Chromium, driven by `chromedriver` over the WebDriver protocol.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub struct Browser {
    driver: Child,
    agent: ureq::Agent,
    /// The address of the session.
    address: String,
}

impl Browser {
    pub fn start() -> Result<Self> {
        let driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        let driver = driver.context("cannot run chromedriver; install Chromium and its driver")?;
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = config.timeout_global(Some(Duration::from_secs(120))).build().into();
        let mut browser = Self { driver, agent, address: String::new() };

        let output = browser.driver.stdout.as_mut().expect("the output is piped");
        let port = BufReader::new(output).lines().map_while(Result::ok).find_map(|line| {
            line.split_once("successfully on port ")?.1.trim_end_matches('.').parse::<u16>().ok()
        });
        browser.address = format!("http://127.0.0.1:{}/session", port.context("no port")?);
        let mut flags = vec![
            "--headless",
            "--window-size=1440,900",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
        ];
        // Chromium refuses to start its sandbox as root.
        flags.extend(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
        let wanted = json!({
            "goog:chromeOptions": {"args": flags},
            "goog:loggingPrefs": {"browser": "ALL"},
        });
        let session = browser.post("", json!({"capabilities": {"alwaysMatch": wanted}}))?;
        browser.address += &format!("/{}", session["sessionId"].as_str().context("no session")?);
        Ok(browser)
    }

    /// Loads a file, by its absolute path.
    pub fn open(&self, page: &Path) -> Result<()> {
        self.post("/url", json!({"url": format!("file://{}", page.display())})).map(drop)
    }

    /// The value of a JavaScript expression, in which `$` and `$$` select one element and all.
    pub fn value(&self, expression: &str) -> Result<Value> {
        let script = format!(
            "const $$ = (s) => [...document.querySelectorAll(s)], $ = (s) => $$(s)[0]; return {expression}"
        );
        self.post("/execute/sync", json!({"script": script, "args": []}))
    }

    pub fn click(&self, selector: &str) -> Result<()> {
        let found = self.post("/element", json!({"using": "css selector", "value": selector}))?;
        let element = found.as_object().and_then(|it| it.values().next()?.as_str());
        self.post(&format!("/element/{}/click", element.context("no element")?), json!({}))
            .map(drop)
    }

    pub fn press(&self, keys: &[char]) -> Result<()> {
        let strokes = |key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key}));
        let actions: Vec<_> = keys.iter().flat_map(strokes).collect();
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": actions});
        self.post("/actions", json!({"actions": [keyboard]})).map(drop)
    }

    /// What the console has shown since the last call.
    pub fn console(&self) -> Result<Value> {
        self.post("/se/log", json!({"type": "browser"}))
    }

    fn post(&self, command: &str, body: Value) -> Result<Value> {
        let mut response = self.agent.post(format!("{}{command}", self.address)).send_json(body)?;
        let value = response.body_mut().read_json::<Value>()?["value"].take();
        ensure!(response.status().is_success(), "{command}: {}", value["message"]);
        Ok(value)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.agent.delete(&self.address).call().ok();
        self.driver.kill().ok();
        self.driver.wait().ok();
    }
}
