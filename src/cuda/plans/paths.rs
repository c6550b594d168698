//! Plans for the three products of `kernels/engines/paths.cuh`.

use super::{BLOCK, WARP, rows, sweep};
use crate::base::element::DType;
use crate::base::error::{Result, require};
use crate::cuda::driver::{Argument, Device, DeviceMatrix, Scratch};

/// `kTile`, `kWays` and `kChunk`
const TILE: usize = 1024;
const WAYS: usize = 8;
const CHUNK: usize = 8;

/// A way of reading paths: a `Paths` type of the kernels, and what `RK_PATH_KERNELS` declared for it.
pub trait Paths: Argument {
    const FORWARD: &str;
    const GRAD_INPUT: &str;
    const SORT_STEPS: &str;
}

/// `t[i][step] += ⟨weight[node], input[i]⟩`
pub fn forward<P: Paths>(
    device: &Device,
    paths: P,
    t: DeviceMatrix,
    weight: DeviceMatrix,
    input: DeviceMatrix,
) -> Result<()> {
    let cells = t.rows * t.cols;
    let [team, teams] = rows::block(cells, input.packs().min(4 * BLOCK), 4);
    let (grid, arguments) = ([cells.div_ceil(teams), 1], (paths, t, weight, input));
    unsafe { device.launch((P::FORWARD, t.dtype), grid, [team, teams], arguments) }
}

/// `d_input[i] += Σ t[i][step] · weight[node]`
pub fn grad_input<P: Paths>(
    device: &Device,
    paths: P,
    d_input: DeviceMatrix,
    t: DeviceMatrix,
    weight: DeviceMatrix,
) -> Result<()> {
    unsafe { sweep::launch(device, P::GRAD_INPUT, 1, d_input, (paths, d_input, t, weight)) }
}

/// `d_weight[node] += Σ t[i][step] · input[i]`, where `DeviceMatrix::NONE` is an input of ones.
pub fn grad_weight<P: Paths>(
    device: &Device,
    paths: P,
    d_weight: DeviceMatrix,
    t: DeviceMatrix,
    input: DeviceMatrix,
) -> Result<()> {
    if t.rows * t.cols == 0 {
        return Ok(());
    }
    Steps::sorted(device, paths, t, d_weight.rows, d_weight.cols)?.add_to(d_weight, t, input)
}

/// The cells of `t` sorted by node, to be summed in fixed chunks that are then joined in order.
pub struct Steps<'a> {
    device: &'a Device,
    /// The kernels' `Steps`.
    sorted: (u64, usize, usize, usize, usize),
    spare: DeviceMatrix,
    _memory: [Scratch<'a>; 2],
}

impl<'a> Steps<'a> {
    /// Prepares for sums of up to `width` columns.
    pub fn sorted<P: Paths>(
        device: &'a Device,
        paths: P,
        t: DeviceMatrix,
        nodes: usize,
        width: usize,
    ) -> Result<Self> {
        let count = t.rows * t.cols;
        let bits = |len: usize| len.next_power_of_two().ilog2() as usize;
        let (step_bits, node_shift) = (bits(t.cols), bits(t.cols) + bits(t.rows));
        require!(
            bits(nodes + 1) + node_shift < 63,
            Argument,
            "{count} steps among {nodes} nodes are too many to sort; expected a smaller batch"
        );
        let keys = Scratch::new(device, 2 * count * size_of::<u64>())?;
        let (rows, spare) = Scratch::matrix(device, count.div_ceil(CHUNK), width, t.dtype)?;
        let steps = |keys| (keys, count, step_bits, node_shift, nodes);

        let (mut sorted, mut other) =
            (keys.address, keys.address + (count * size_of::<u64>()) as u64);
        let mut run = count.next_power_of_two().clamp(2 * WARP, TILE);
        let arguments = (paths, steps(sorted), t.cols);
        unsafe {
            device.launch(
                (P::SORT_STEPS, DType::I64),
                [count.div_ceil(run), 1],
                [run / 2, 1],
                arguments,
            )
        }?;
        while run < count {
            let (grid, arguments) = ([count.div_ceil(BLOCK), 1], (other, sorted, count, run));
            unsafe { device.launch(("merge_runs", DType::I64), grid, [BLOCK, 1], arguments) }?;
            (sorted, other, run) = (other, sorted, run * WAYS);
        }
        Ok(Self { device, sorted: steps(sorted), spare, _memory: [keys, rows] })
    }

    pub fn add_to(
        &self,
        d_weight: DeviceMatrix,
        t: DeviceMatrix,
        input: DeviceMatrix,
    ) -> Result<()> {
        let spare = DeviceMatrix { cols: d_weight.cols, ..self.spare };
        unsafe {
            sweep::launch(
                self.device,
                "sum_steps",
                1,
                spare,
                (spare, self.sorted, d_weight, t, input),
            )
        }?;
        unsafe {
            sweep::launch(self.device, "join_steps", 1, spare, (spare, self.sorted, d_weight))
        }
    }
}
