//! Runs the table of cases against one library, in a process of its own so that the environment can
//! choose its instruction set.

use std::process::ExitCode;

use capi_tests::device::Device;
use capi_tests::memory::{GuardedHost, Memory};
use capi_tests::runner::Runner;
use capi_tests::{cases, library};

const USAGE: &str = "usage: conformance LIBRARY [--device] [--seed=N] [--every-float] [--survey] [PART_OF_A_NAME...]";

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    library::load(arguments.next().expect(USAGE).as_ref());
    let mut memory: Box<dyn Memory> = Box::new(GuardedHost);
    let (mut seed, mut filters, mut cases) = (1, Vec::new(), cases::all());
    let mut surveys = false;
    for argument in arguments {
        match argument.split_once('=') {
            Some(("--seed", value)) => seed = value.parse().expect(USAGE),
            None if argument == "--device" => memory = Box::new(Device::open()),
            None if argument == "--every-float" => cases = cases::EVERY_FLOAT.to_vec(),
            None if argument == "--survey" => surveys = true,
            None if !argument.starts_with('-') => filters.push(argument),
            _ => panic!("{USAGE}"),
        }
    }
    cases.retain(|case| filters.is_empty() || filters.iter().any(|part| case.name.contains(part)));
    cases.retain(|case| if memory.place() == 0 { !case.device_only } else { !case.host_only });
    let runner = Runner { memory: &*memory, seed };
    if surveys {
        let symbols = cases.iter().filter(|case| case.sweeps).flat_map(|&case| runner.survey(case));
        symbols.for_each(|symbol| println!("{symbol}"));
        return ExitCode::SUCCESS;
    }

    println!("instruction set: {}", library::text("rk_instruction_set"));
    println!("build: {}", library::text("rk_build_info"));
    let (mut trials, mut failures) = (0, 0);
    for &case in &cases {
        match runner.run(case) {
            Ok(count) => trials += count,
            Err(trial) => {
                println!("FAILED {}: {trial}", case.name);
                failures += 1;
            }
        }
    }
    println!("{} cases, {trials} trials, {failures} failures", cases.len());
    ExitCode::from(u8::from(failures > 0 || cases.is_empty()))
}
