//! Hierarchical softmax: `kernels/hsigmoid.cuh`.

use super::paths::{self, Paths, Steps};
use super::{BLOCK, WARP, map, rows};
use crate::base::allocate::reserved;
use crate::base::element::DType;
use crate::base::error::Result;
use crate::base::operand::{AnyOperand, Operand};
use crate::base::settings::Transpose::{No, Yes};
use crate::base::tree::Tree;
use crate::cuda::driver::{Argument, Device, DeviceMatrix, Indices, Scratch, Words, with_device};

#[derive(Clone, Copy)]
struct PathTable(DeviceMatrix);

impl Argument for PathTable {
    fn append_to(self, words: &mut Words) {
        self.0.append_to(words);
    }
}

impl Paths for PathTable {
    const FORWARD: &str = "hsigmoid_forward";
    const GRAD_INPUT: &str = "hsigmoid_grad_input";
    const SORT_STEPS: &str = "hsigmoid_sort_steps";
}

/// The kernels' `Tree`.
fn on_device(device: &Device, tree: &Tree) -> Result<impl Argument> {
    let steps_above = || {
        let mut steps = reserved(tree.nodes() + tree.classes())?;
        steps.extend((0..tree.nodes()).map(|node| tree.above(node).number() as u32));
        steps.extend((0..tree.classes()).map(|class| tree.leaf(class).first.number() as u32));
        Ok(steps)
    };
    let address =
        tree.device_copies().map_or(Ok(0), |copies| device.resident(copies, steps_above))?;
    Ok((tree.classes(), tree.top_down(0), address))
}

/// Gives `then` the batch's paths, and a cell for each step that `kernel` has started from `inputs`.
fn with_paths(
    device: &Device,
    (kernel, dtype): (&'static str, DType),
    (tree, labels): (&Tree, DeviceMatrix),
    inputs: impl Argument,
    then: impl FnOnce(PathTable, DeviceMatrix) -> Result<()>,
) -> Result<()> {
    let (_table, table) = Scratch::matrix(device, labels.rows, 1 + tree.depth(), DType::I64)?;
    let (_cells, cells) = Scratch::matrix(device, labels.rows, tree.depth(), dtype)?;
    let arguments = (table, cells, on_device(device, tree)?, Indices(labels), inputs);
    unsafe {
        device.launch((kernel, dtype), [labels.rows.div_ceil(WARP), 1], [WARP, 1], arguments)
    }?;
    then(PathTable(table), cells)
}

/// An operand without cells has a null address on the device, which kernels take as left out.
fn or_none<'a>(operand: Option<Operand<'a>>, like: Operand<'a>) -> Operand<'a> {
    operand.unwrap_or(like.without_cells())
}

pub fn loss(
    loss: Operand,
    saved: Option<Operand>,
    tree: &Tree,
    labels: Operand,
    input: Operand,
    weight: Operand,
    bias: Option<Operand>,
) -> Result<()> {
    let operands = [loss, or_none(saved, loss), labels, input, weight, or_none(bias, loss)];
    with_device(operands, |device, [loss, saved, labels, input, weight, bias]| {
        with_paths(
            device,
            ("hsigmoid_biases", loss.dtype),
            (tree, labels),
            bias,
            |table, logits| {
                if input.cols > 0 {
                    paths::forward(device, table, logits, weight, input)?;
                }
                let [team, teams] = rows::block(loss.rows, logits.cols, 4);
                let (grid, arguments) =
                    ([loss.rows.div_ceil(teams), 1], (table, loss, saved, logits));
                unsafe {
                    device.launch(("hsigmoid_loss", loss.dtype), grid, [team, teams], arguments)
                }
            },
        )
    })
}

pub fn grad(
    [d_input, d_weight, d_bias]: [Option<Operand>; 3],
    tree: &Tree,
    labels: Operand,
    [input, weight, saved]: [Operand; 3],
    d_loss: Option<Operand>,
    scale: f64,
) -> Result<()> {
    let [d_input, d_weight, d_bias, d_loss] =
        [d_input, d_weight, d_bias.map(Operand::to_column), d_loss].map(|x| or_none(x, saved));
    let operands = [saved, d_input, d_weight, d_bias, labels, input, weight, d_loss];
    with_device(
        operands,
        |device, [saved, d_input, d_weight, d_bias, labels, input, weight, d_loss]| {
            let kernel = ("hsigmoid_factors", saved.dtype);
            with_paths(device, kernel, (tree, labels), (saved, d_loss, scale), |table, factors| {
                let sums = [(d_weight, input), (d_bias, DeviceMatrix::NONE)]
                    .into_iter()
                    .filter(|(sum, _)| sum.address != 0);
                // All that can fail for want of memory comes before the first write.
                let widest = sums.clone().map(|(sum, _)| sum.cols).max();
                let steps = widest
                    .map(|width| Steps::sorted(device, table, factors, tree.nodes(), width))
                    .transpose()?;
                if d_input.address != 0 {
                    paths::grad_input(device, table, d_input, factors, weight)?;
                }
                let Some(steps) = steps else { return Ok(()) };
                sums.into_iter().try_for_each(|(sum, terms)| steps.add_to(sum, factors, terms))
            })
        },
    )
}

pub fn log_probs(
    out: Operand,
    tree: &Tree,
    input: Operand,
    weight: Operand,
    bias: Option<Operand>,
) -> Result<()> {
    with_device([out, or_none(bias, out), input, weight], |device, [out, bias, input, weight]| {
        let (_costs, costs) = Scratch::matrix(device, out.rows, 2 * tree.nodes(), out.dtype)?;
        let (products, tree) =
            (DeviceMatrix { cols: tree.nodes(), ..out }, on_device(device, tree)?);
        if input.cols == 0 {
            unsafe {
                map::launch(
                    device,
                    "Fill",
                    [products, DeviceMatrix::NONE, DeviceMatrix::NONE, DeviceMatrix::NONE],
                    [0.0; _],
                )
            }?;
        } else {
            device.gemm(products, 1.0, [(input, No), (weight, Yes)], 0.0)?;
        }
        let grid = [(out.rows * out.cols).div_ceil(BLOCK), 1];
        unsafe {
            device.launch(("hsigmoid_costs", out.dtype), grid, [BLOCK, 1], (costs, out, bias))
        }?;
        unsafe {
            device.launch(("hsigmoid_log_probs", out.dtype), grid, [BLOCK, 1], (out, tree, costs))
        }
    })
}
