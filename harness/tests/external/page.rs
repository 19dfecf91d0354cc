//! The HTML pages, in a real browser.

use crate::Test;
use crate::browser::{Browser, NARROW, WIDE};
use crate::support::{HOSTILE, Sandbox, TWO_RESOURCES, commit, hostile_run};

pub const TESTS: &[Test] = &[
    ("a_case_can_be_found_and_read_by_keyboard", a_case_can_be_found_and_read_by_keyboard),
    ("an_answer_that_depends_is_a_table", an_answer_that_depends_is_a_table),
    (
        "the_timeline_marks_the_time_without_an_object",
        the_timeline_marks_the_time_without_an_object,
    ),
    ("users_text_stays_text", users_text_stays_text),
    (
        "the_way_of_a_change_through_the_roots_is_drawn",
        the_way_of_a_change_through_the_roots_is_drawn,
    ),
    ("the_atlas_shows_a_situation_and_its_hcl", the_atlas_shows_a_situation_and_its_hcl),
    ("picking_an_input_lights_up_what_it_destroys", picking_an_input_lights_up_what_it_destroys),
    (
        "an_impact_counts_alike_everywhere_and_marks_its_doubts",
        an_impact_counts_alike_everywhere_and_marks_its_doubts,
    ),
];

/// Lists what is wider than its place, each picture that is too small to read, and each text that
/// sticks out of its picture or its box.
const MISFITS: &str = "(() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const edges = (element) => element.getBoundingClientRect();
    const frameOf = (text) => text.closest('.node')?.querySelector('rect') ?? text.closest('svg');
    return [
        ...all('html, dialog, .picture, .scroll:has(.stacks)').filter((box) => box.scrollWidth > box.clientWidth),
        ...all('.picture').filter((box) => box.clientWidth > 0 && !box.firstChild),
        ...all('svg').filter((picture) => edges(picture).width < 0.89 * picture.getAttribute('width')),
        ...all('svg text').filter((text) => edges(text).right > edges(frameOf(text)).right + 1),
    ].map((element) => element.outerHTML.slice(0, 100));
})()";

/// Checks that the page fits a phone and a laptop, and leaves it at the laptop's width.
fn assert_fits(page: &mut Browser) {
    for width in [NARROW, WIDE] {
        page.set_width(width);
        assert_eq!(page.eval(MISFITS), serde_json::json!([]), "at {width} pixels");
    }
}

fn the_way_of_a_change_through_the_roots_is_drawn() {
    let sandbox = Sandbox::new();
    let reader = "data \"terraform_remote_state\" \"up\" {\n backend = \"local\"\n config = { path = \"../network/terraform.tfstate\" }\n}\n\
        resource \"terraform_data\" \"db\" { triggers_replace = data.terraform_remote_state.up.outputs.zone }";
    sandbox.write("<img src=x>/main.tf", reader);
    sandbox.write("network/main.tf", "output \"zone\" { value = \"north\" }");
    commit(&sandbox, "", ".");
    sandbox.write("network/main.tf", "output \"zone\" { value = \"south\" }");
    sandbox.tfprobe("check --base HEAD").exits(1);
    let mut page = Browser::open(&sandbox.path("tfprobe-report/check.html"));
    assert_fits(&mut page);
    page.screenshot("check");
    let from_left_to_right = "[...document.querySelectorAll('.root')].sort((a, b) => a.getBBox().x - b.getBBox().x).map((box) => box.firstChild.textContent).join()";
    assert_eq!(page.eval(from_left_to_right), "network/main.tf,network,<img src=x>");
    assert_eq!(
        page.eval("`${document.querySelectorAll('.way').length} ${document.images.length}`"),
        "2 0"
    );
}

fn a_case_can_be_found_and_read_by_keyboard() {
    let sandbox = Sandbox::new();
    let only = "--matrix event=taint --matrix event=job-recreated";
    sandbox.tfprobe(&format!("run adr-016/q1-module adr-016/q1-resource {only} --engine tofu --engine terraform@1.5.7 --cluster native")).exits(0);
    let mut page = Browser::open(&sandbox.path("tfprobe-report/report.html"));
    let background = "getComputedStyle(document.body).backgroundColor";
    page.prefer("dark");
    assert_eq!(page.eval(background), "rgb(20, 23, 28)");
    page.screenshot("report-dark");
    page.press(&["Tab", "Enter"]);
    assert_eq!(page.eval(background), "rgb(255, 255, 255)");
    page.screenshot("report-light");
    assert_eq!(page.text("#count"), "12 of 12 cases");
    assert!(page.text(".answers > tbody > tr:last-child").contains("replace the database?No."));
    assert_eq!(page.text(".depends tbody"), "event=job-recreatednonoevent=taintyesno");

    page.press(&["/", "o", "n", "=", "m"]);
    assert_eq!(page.text("#count"), "8 of 12 cases");
    page.press(&["Tab", "ArrowDown"]);
    assert_eq!(page.text("#grid"), "No case matches.");
    page.press(&["ArrowDown"]);
    assert_eq!(page.text("#count"), "4 of 12 cases");
    assert_eq!(page.text(".pivot tbody tr:last-child"), "on=module-with-data-sourcereplaced · yes");
    page.press(&["Tab", "Tab", "ArrowDown", "Enter"]);
    let is_at_the_answer = "document.querySelector('dialog').scrollTop > 0";
    assert_eq!(page.eval(is_at_the_answer), true);
    assert!(
        page.text("#case-title")
            .ends_with("q1-module[event=taint,on=module-with-data-source]@tofu-1.11.5"),
        "{}",
        page.text("#case-title")
    );

    assert!(page.text(".rerun").starts_with("tfprobe run adr-016/q1-module --matrix event=taint"));
    assert!(
        page.text(".checks")
            .contains("actions module.app.stub_resource.databaseno-op≠\u{a0}delete-create")
    );
    let last = ".step:last-of-type";
    // Left to right: the taint, the deferred read, the database.
    let chain = page.eval(&format!(
        "[...document.querySelectorAll('{last} .node:not(.still)')].filter(it => !it.textContent.includes('control'))
           .sort((a, b) => a.getBoundingClientRect().x - b.getBoundingClientRect().x).map(it => it.querySelector('.cause').textContent)"
    ));
    assert_eq!(chain, serde_json::json!(["tainted", "dependency pending", "force_value unknown"]));
    assert!(
        page.text(&format!("{last} .timeline"))
            .replace('\u{a0}', " ")
            .contains("apply delete module.app.stub_resource.database")
    );
    page.eval(&format!("document.querySelector('{last}').scrollIntoView(); document.querySelector('dialog').scrollBy(0, -60)"));
    page.screenshot("case");
    assert_fits(&mut page);

    page.press(&["Escape"]);
    assert_eq!(page.eval("[document.querySelector('dialog').open, document.activeElement.closest('.cases') !== null]"), serde_json::json!([false, true]));
    assert_eq!(page.incidents, [] as [serde_json::Value; 0]);
}

fn an_answer_that_depends_is_a_table() {
    let scenario = "matrix {\n a = [1, 2]\n b = [1, 2]\n}\nstep \"s\" {\n command = \"plan\"\n\
                    answer { condition = length(planned) > 0 && matrix.a == matrix.b }\n}";
    let sandbox = Sandbox::with(TWO_RESOURCES, scenario);
    sandbox.tfprobe("run s").exits(0);
    let mut page = Browser::open(&sandbox.path("tfprobe-report/report.html"));
    assert_eq!(page.text(".answer"), "It depends:");
    assert_eq!(
        page.text(".answer + * .pivot tbody tr"),
        "a=1would be created · yeswould be created · no|a=2would be created · nowould be created · yes"
    );
}

fn the_timeline_marks_the_time_without_an_object() {
    let scenario = "step \"create\" {}\nstep \"replace\" {\n taint = [\"stub_resource.wait\"]\n\
                    fault \"stub_resource.wait\" { on = \"create\" }\n\
                    answer { always_present = [\"stub_resource.db\"] }\n}";
    let sandbox = Sandbox::with(TWO_RESOURCES, scenario);
    sandbox.tfprobe("run s").exits(0);
    let mut page = Browser::open(&sandbox.path("tfprobe-report/report.html"));
    page.eval("document.querySelector('.cases td a, .cases td button').click()");
    assert!(
        page.text("p.gap").contains("stub_resource.db had no object from its delete on"),
        "{}",
        page.text("dialog")
    );
    page.eval("document.querySelector('p.gap').scrollIntoView({ block: 'end' })");
    page.screenshot("gap");
    assert_fits(&mut page);
    assert_eq!(page.incidents, [] as [serde_json::Value; 0]);
}

fn users_text_stays_text() {
    let sandbox = hostile_run();
    let mut page = Browser::open(&sandbox.path("tfprobe-report/report.html"));
    page.eval(
        "document.querySelector('.cases button').click();
         document.querySelectorAll('details').forEach(it => it.open = true);
         new Promise(done => setTimeout(done, 100))",
    );
    for place in
        ["#summary", ".scenario h2", ".scenario .claims", ".step h3", ".checks", ".step pre"]
    {
        assert!(page.text(place).contains(HOSTILE), "{place}: {}", page.text(place));
    }
    assert_eq!(page.eval("document.querySelectorAll('img, b, script:not([type])').length"), 1);
    assert_fits(&mut page);
    assert_eq!(page.incidents, [] as [serde_json::Value; 0]);
}

fn the_atlas_shows_a_situation_and_its_hcl() {
    let sandbox = Sandbox::new();
    sandbox.tfprobe("atlas --filter event=taint --filter plan=unknown --filter guard=none --filter guard=ignore-argument").exits(0);
    let mut page = Browser::open(&sandbox.path("tfprobe-report/atlas.html"));
    assert!(
        page.text(".map tbody tr:first-child")
            .contains("a computed attribute✗ replace✗ replace✗ replace")
    );
    page.press(&["Tab", "Tab", "Tab", "ArrowDown", "Tab", "ArrowRight", "ArrowRight", "Enter"]);
    assert!(
        page.text(".map tbody tr:first-child")
            .contains("a computed attribute· no-op· no-op✗ replace")
    );
    assert_eq!(page.text("#cell h2"), "taint/unknown/computed/forcing-whole-map/ignore-argument");
    assert!(page.text("#cell table").contains("tofu 1.11.5✗ replacedelete-create"));
    assert!(page.text("#cell pre").contains("force_tags = stub_resource.upstream.output_map"));
    assert!(page.text(".map tbody tr:nth-child(3)").starts_with("depends_on· no-opn/a"));
    assert!(page.text("#traps").contains("try around the container, despite ignore_changes"));
    assert!(page.text("#statements").contains("Exception: A map that is unknown as a whole"));
    page.screenshot("atlas");
    assert_fits(&mut page);
    assert_eq!(page.incidents, [] as [serde_json::Value; 0]);
}

fn picking_an_input_lights_up_what_it_destroys() {
    let sandbox = Sandbox::new();
    let main = format!(
        "variable \"zone\" {{ default = {HOSTILE:?} }}\nvariable \"size\" {{ default = 1 }}\n\
         resource \"stub_resource\" \"net\" {{ force_value = var.zone }}\n\
         resource \"stub_resource\" \"db\" {{\n force_value = stub_resource.net.id\n name = var.size\n}}"
    );
    sandbox.write("m/main.tf", main);
    sandbox.tfprobe("impact m").exits(0);
    let mut page = Browser::open(&sandbox.path("tfprobe-report/impact.html"));
    let lit = "[...document.querySelectorAll('.node.destroys .name')].map(it => it.textContent).sort().join()";
    assert_eq!(page.eval(lit), "stub_resource.db,stub_resource.net");
    assert!(page.text("#change h2").contains(&HOSTILE[..20]));
    page.press(&["Tab", "Tab", "s", "i", "z", "Tab", "Enter"]);
    assert!(page.text("#change h2").starts_with("var.size raised"));
    assert_eq!(page.eval(lit), "stub_resource.db");
    page.screenshot("impact");
    assert_eq!(page.eval("document.querySelectorAll('img, b').length"), 0);
    assert_eq!(page.incidents, [] as [serde_json::Value; 0]);
}

/// Whether a literal equals the real value of `invented` is not known, so `mixed` and `doubt` are unsure of an object
/// each. A change of `invented` itself surely destroys. `zone` starts a chain that is too long to draw from left to right.
const WITH_DOUBTS: &str = r#"
variable "mixed" { default = false }
variable "doubt" { default = false }
variable "zone" { default = "north" }
variable "size" { default = 1 }
variable "unused" { default = "a" }
variable "invented" { type = string }
resource "terraform_data" "a" { triggers_replace = var.mixed ? "5d2f" : var.invented }
resource "terraform_data" "b" { triggers_replace = var.doubt ? "5d2f" : var.invented }
resource "terraform_data" "sure" { triggers_replace = var.mixed }
resource "terraform_data" "counted" { count = var.size }
resource "terraform_data" "network" { triggers_replace = var.zone }
resource "terraform_data" "subnet" { triggers_replace = terraform_data.network.id }
resource "terraform_data" "group" { triggers_replace = terraform_data.subnet.id }
resource "terraform_data" "database" { triggers_replace = terraform_data.group.id }
resource "terraform_data" "record_with_a_name_that_is_too_long_for_one_line" {
  triggers_replace = terraform_data.database.id
}"#;

fn an_impact_counts_alike_everywhere_and_marks_its_doubts() {
    let sandbox = Sandbox::new();
    sandbox.write("m/main.tf", WITH_DOUBTS);
    let counts = "6 inputs: 4 can destroy, 1 unsure, 1 change nothing here.";
    let ended = sandbox.tfprobe("impact m --simulate").exits(3);
    let printed = Vec::from_iter(ended.stdout.split_whitespace()).join(" ");
    for line in [
        counts,
        "16 changes of 9 objects",
        "5 var.zone changed",
        "1 var.mixed flipped: false → true (1 unsure)",
        "? var.doubt flipped: false → true (1 unsure)",
    ] {
        assert!(printed.contains(line), "{line}: {printed}");
    }
    assert!(sandbox.read("tfprobe-report/impact.md").contains(counts));

    let mut page = Browser::open(&sandbox.path("tfprobe-report/impact.html"));
    assert!(page.text("#overview").contains(counts));
    assert_eq!(page.text("#count"), "16 changes");
    assert_eq!(page.eval("document.querySelectorAll('#changes button').length"), 16);
    // `size` destroys when it is lowered and not when it is raised, and is counted once.
    assert_eq!(
        page.text("#changes h4"),
        "Inputs: 4 can destroy (5 changes)|Inputs: 1 unsure (1 change)|Inputs: 1 change nothing here (1 change)|\
         Objects whose replacement destroys others (4 changes)|Other objects (5 changes)"
    );
    assert_eq!(page.text("[value='var.mixed/1'] :is(.count, .tag)"), "1|? 1 unsure");
    assert_eq!(page.text("[value='var.doubt/1'] :is(.count, .tag)"), "?|? 1 unsure");
    assert_eq!(page.text("[value='var.zone/1'] :is(.count, .tag)"), "5");
    assert_eq!(page.eval("document.querySelectorAll('.node.destroys').length"), 5);
    assert_fits(&mut page);

    page.press(&["Tab", "Tab", "m", "i", "x", "Tab", "Enter"]);
    assert_eq!(page.text("#count"), "1 of 16 changes");
    assert_eq!(page.text("#changes h4"), "Inputs: 4 can destroy (1 of 5 changes)");
    assert_eq!(page.text(".node.destroys :is(.name, .action)"), "terraform_data.sure|✗ replace");
    assert_eq!(
        page.text(".node.unsure :is(.name, .action)"),
        "terraform_data.a|? replace (unsure)"
    );
    page.screenshot("impact-unsure");
    assert_eq!(page.incidents, [] as [serde_json::Value; 0]);
}
