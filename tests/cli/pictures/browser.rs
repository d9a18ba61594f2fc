//! Opens a page from a file in headless Chromium and Firefox, with no network, and acts on it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::support::has_program;

const BROWSERS: [&str; 2] = ["chromium", "firefox-esr"];
const HELPERS: &str = include_str!("helpers.js");
const PATIENCE: Duration = Duration::from_secs(180);

const FIREFOX_PREFERENCES: &str = r#"
user_pref("browser.dom.window.dump.enabled", true);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("browser.aboutwelcome.enabled", false);
user_pref("browser.preonboarding.enabled", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("focusmanager.testmode", true);
"#;

/// From each browser that is installed: the document, without its scripts, once the page has drawn itself and
/// `actions` have run. They may `await`, and use what `helpers.js` defines. An error fails the test.
pub fn drawn(page: &str, actions: &str) -> Vec<String> {
    let page = page.replacen("<style>", &format!("<script>{HELPERS}</script><style>"), 1);
    let page = format!("{page}<script>act(async () => {{ {actions} }})</script>");
    BROWSERS.into_iter().filter(|browser| has_program(browser)).map(|browser| draw(browser, &page)).collect()
}

fn draw(browser: &str, page: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("page.html");
    fs::write(&path, page).unwrap();
    let (reader, writer) = std::io::pipe().unwrap();
    let mut child = command(browser, &folder.path().join("profile"))
        .arg(format!("file://{}", path.display()))
        .env("HOME", folder.path())
        .env("TMPDIR", folder.path())
        .stdin(Stdio::null())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
        let result = |line: Vec<u8>| {
            Some(String::from_utf8_lossy(&line).split_once("RESULT ")?.1.rsplit_once(" END")?.0.to_owned())
        };
        sender.send(lines.find_map(result))
    });
    let result = receiver.recv_timeout(PATIENCE);
    child.kill().unwrap();
    child.wait().unwrap();
    let Ok(Some(result)) = result else { panic!("{browser} did not finish the actions") };
    let (errors, document): (Vec<String>, String) = serde_json::from_str(&result).unwrap();
    assert!(errors.is_empty(), "in {browser}: {errors:?}");
    document
}

fn command(browser: &str, profile: &Path) -> Command {
    let mut command = Command::new(browser);
    command.arg("--headless");
    if browser == "chromium" {
        command
            .args(["--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--window-size=1400,900"])
            .args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"])
            .args(["--no-first-run", "--enable-logging=stderr"])
            .arg(format!("--user-data-dir={}", profile.display()));
    } else {
        fs::create_dir(profile).unwrap();
        fs::write(profile.join("user.js"), FIREFOX_PREFERENCES).unwrap();
        command.args(["--no-remote", "--profile"]).arg(profile);
        command.env("MOZ_HEADLESS_WIDTH", "1400").env("MOZ_HEADLESS_HEIGHT", "900");
    }
    command
}

/// The text of the first element of a kind.
pub fn text_of(document: &str, tag: &str) -> String {
    let inside = document.split_once(&format!("<{tag}")).unwrap().1.split_once(&format!("</{tag}>")).unwrap().0;
    inside.split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect()
}
