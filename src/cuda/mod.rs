//! The CUDA back end: a launch plan for each family of kernels in `kernels/`, over the driver.

pub mod driver;
pub mod plans;
