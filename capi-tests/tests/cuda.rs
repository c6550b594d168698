//! The CUDA back end, on the emulated driver.

use xtask::Run;
use xtask::cuda::Emulator;
use xtask::package::Package;

#[test]
fn the_table_passes() {
    let mut table = Emulator::standard().command(env!("CARGO_BIN_EXE_conformance"));
    table.arg(Package::standard().library()).arg("--device").run().unwrap();
}
