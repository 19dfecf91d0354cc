//! `tfprobe diff`, and the compact baseline that it reads.

use crate::support::{Sandbox, TWO_RESOURCES};

const TAINT: &str = "step \"create\" {}\nstep \"taint\" { taint = [\"stub_resource.wait\"] }";

#[test]
fn behaviour_is_compared_and_noise_is_not() {
    let sandbox = Sandbox::with(
        &format!(
            "{TWO_RESOURCES}resource \"terraform_data\" \"t\" {{}}\noutput \"id\" {{ value = terraform_data.t.id }}"
        ),
        TAINT,
    );
    sandbox.tfprobe("run s --out old").exits(0);
    sandbox.tfprobe("report old --baseline baseline.json").exits(0);
    // Another checksum, and other ids and timings.
    sandbox.wrap_engine("");
    sandbox.tfprobe("run s --out new --engine ./engine").exits(0);
    for old in ["old", "baseline.json"] {
        sandbox
            .tfprobe(&format!("diff {old} new"))
            .exits(0)
            .says("No behaviour changed in 1 case.");
    }

    let mut lost = sandbox.json("new/results.json");
    let mut other = lost["cases"][0].clone();
    (other["id"], other["matrix"]["n"]) = ("it[n=1]@tofu-1.11.5".into(), 1.into());
    lost["cases"].as_array_mut().unwrap().push(other);
    sandbox.write("more.json", lost.to_string());
    sandbox.tfprobe("diff more.json new").exits(1).says("is missing from the new file");

    sandbox.write("s/main.tf", sandbox.read("s/main.tf").replace("force_value", "value"));
    sandbox.tfprobe("run s --out new").exits(0);
    sandbox
        .tfprobe("diff baseline.json new")
        .exits(1)
        .says("step \"taint\": stub_resource.db: delete-create")
        .says("-> update");
    sandbox.write("s/it.probe.hcl", format!("question = \"?\"\nracy = true\n{TAINT}"));
    sandbox.tfprobe("run s --out new").exits(0);
    sandbox.tfprobe("diff baseline.json new").exits(2).says("because racy: 1 case");
}

#[test]
fn a_version_that_the_old_file_lacks_meets_the_nearest_older_one() {
    let sandbox = Sandbox::with(TWO_RESOURCES, TAINT);
    sandbox.tfprobe("run s --out old --engine terraform@1.5.7 --engine tofu").exits(0);
    sandbox.tfprobe("report old --baseline baseline.json").exits(0);
    assert_eq!(sandbox.json("baseline.json")["cases"][1]["steps_as"], "it@tofu-1.11.5");
    sandbox.tfprobe("run s --out new --engine terraform@1.15.5").exits(0);
    sandbox.tfprobe("diff baseline.json new").exits(0).says("nearest older");
    sandbox.tfprobe("diff new old").exits(2).says("no case in common");

    sandbox.write("s/main.tf", TWO_RESOURCES.replace("force_value", "value"));
    sandbox.tfprobe("run s --out new --engine terraform@1.15.5").exits(0);
    sandbox
        .tfprobe("diff baseline.json new")
        .exits(1)
        .says("it@terraform-1.15.5 (against terraform 1.5.7)");
}
