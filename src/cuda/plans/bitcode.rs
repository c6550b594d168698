//! Paddle's seven operations: `kernels/bitcode.cuh`.

use super::paths::{self, Paths};
use super::{BLOCK, rows};
use crate::base::error::Result;
use crate::base::operand::{AnyOperand, Operand};
use crate::base::tree::Balanced;
use crate::cuda::driver::{Argument, Device, DeviceMatrix, Indices, Words, with_device};

/// A tree and its labels.
#[derive(Clone, Copy)]
struct Codes(Balanced, DeviceMatrix);

impl Argument for Codes {
    fn append_to(self, words: &mut Words) {
        (self.0.classes, Indices(self.1)).append_to(words);
    }
}

impl Paths for Codes {
    const FORWARD: &str = "bitcode_forward";
    const GRAD_INPUT: &str = "bitcode_grad_input";
    const SORT_STEPS: &str = "bitcode_sort_steps";
}

fn for_cells(
    device: &Device,
    kernel: &'static str,
    t: DeviceMatrix,
    arguments: impl Argument,
) -> Result<()> {
    unsafe {
        device.launch(
            (kernel, t.dtype),
            [(t.rows * t.cols).div_ceil(BLOCK), 1],
            [BLOCK, 1],
            arguments,
        )
    }
}

pub fn add(t: Operand, tree: Balanced, labels: Operand, bias: Operand) -> Result<()> {
    with_device([t, labels, bias], |device, [t, labels, bias]| {
        for_cells(device, "bitcode_add", t, (Codes(tree, labels), t, bias))
    })
}

pub fn sub(t: Operand, tree: Balanced, labels: Operand) -> Result<()> {
    with_device([t, labels], |device, [t, labels]| {
        for_cells(device, "bitcode_sub", t, (Codes(tree, labels), t))
    })
}

pub fn add_grad(d_bias: Operand, tree: Balanced, labels: Operand, t: Operand) -> Result<()> {
    with_device([d_bias.to_column(), labels, t], |device, [d_bias, labels, t]| {
        paths::grad_weight(device, Codes(tree, labels), d_bias, t, DeviceMatrix::NONE)
    })
}

pub fn sum(sum: Operand, tree: Balanced, labels: Operand, t: Operand, scale: f64) -> Result<()> {
    with_device([sum, labels, t], |device, [sum, labels, t]| {
        let [team, teams] = rows::block(t.rows, t.cols, 4);
        let (grid, arguments) = ([t.rows.div_ceil(teams), 1], (Codes(tree, labels), sum, t, scale));
        unsafe { device.launch(("bitcode_sum", t.dtype), grid, [team, teams], arguments) }
    })
}

pub fn mul(
    t: Operand,
    tree: Balanced,
    labels: Operand,
    weight: Operand,
    input: Operand,
) -> Result<()> {
    with_device([t, labels, weight, input], |device, [t, labels, weight, input]| {
        paths::forward(device, Codes(tree, labels), t, weight, input)
    })
}

pub fn mul_grad_weight(
    d_weight: Operand,
    tree: Balanced,
    labels: Operand,
    t: Operand,
    input: Operand,
) -> Result<()> {
    with_device([d_weight, labels, t, input], |device, [d_weight, labels, t, input]| {
        paths::grad_weight(device, Codes(tree, labels), d_weight, t, input)
    })
}

pub fn mul_grad_input(
    d_input: Operand,
    tree: Balanced,
    labels: Operand,
    t: Operand,
    weight: Operand,
) -> Result<()> {
    with_device([d_input, labels, t, weight], |device, [d_input, labels, t, weight]| {
        paths::grad_input(device, Codes(tree, labels), d_input, t, weight)
    })
}
