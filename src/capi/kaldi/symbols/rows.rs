//! Layers that work on whole rows: softmax, normalisation and the LSTM cell.

use super::prelude::*;

symbols! {
    /// Overwrites y with the softmax of each row of x, for Gr rows.
    fn cudaF_softmax_reduce / cudaD_softmax_reduce(
        Gr: usize, Bl: usize, y: *mut Real, x: *const Real, d: MatrixDim, src_stride: c_int
    ) {
        let d = first_rows(d, Gr);
        softmax::softmax(y.of(d)?, x.like(d, src_stride)?)
    }

    /// Overwrites y with the logarithm of the softmax of each row of x, for Gr rows.
    fn cudaF_log_softmax_reduce / cudaD_log_softmax_reduce(
        Gr: usize, Bl: usize, y: *mut Real, x: *const Real, y_dim: MatrixDim, x_stride: c_int
    ) {
        let d = first_rows(y_dim, Gr);
        softmax::log_softmax(y.of(d)?, x.like(d, x_stride)?)
    }

    /// Overwrites x with the gradient of a softmax's input, from its value and diff, for Gr.x rows.
    fn cudaF_diff_softmax / cudaD_diff_softmax(
        Gr: dim3, Bl: dim3, x: *mut Real, dim: MatrixDim, value: *const Real, value_stride: c_int,
        diff: *const Real, diff_stride: c_int
    ) {
        let d = first_rows(dim, Gr.x as usize);
        softmax::softmax_grad(x.of(d)?, value.like(d, value_stride)?, diff.like(d, diff_stride)?)
    }

    /// As `diff_softmax`, for a log-softmax.
    fn cudaF_diff_log_softmax / cudaD_diff_log_softmax(
        Gr: dim3, Bl: dim3, dim: MatrixDim, out_value: *const Real, out_value_stride: c_int, out_deriv: *const Real,
        out_deriv_stride: c_int, in_deriv: *mut Real
    ) {
        let d = first_rows(dim, Gr.x as usize);
        let (y, dy) = (out_value.like(d, out_value_stride)?, out_deriv.like(d, out_deriv_stride)?);
        softmax::log_softmax_grad(in_deriv.of(d)?, y, dy)
    }

    /// Overwrites y with each row of x scaled to a root mean square of target_rms, for Gr rows. With
    /// add_log_stddev, one more column gets the logarithm of the row's own root mean square.
    fn cudaF_normalize_per_row / cudaD_normalize_per_row(
        Gr: usize, Bl: usize, y: *mut Real, y_stride: c_int, x: *const Real, x_d: MatrixDim, target_rms: Real,
        add_log_stddev: bool
    ) {
        let d = first_rows(x_d, Gr);
        let (rows, cols) = (0..d.rows, d.cols + usize::from(add_log_stddev));
        let y = y.shaped(d.rows, cols, y_stride)?;
        let log_rms = add_log_stddev.then(|| y.block(rows.clone(), d.cols..cols));
        normalize::normalize(y.block(rows, 0..d.cols), log_rms, x.of(d)?, target_rms)
    }

    /// Adds to id the gradient of the input iv of `normalize_per_row`, given its output's in od. If id is
    /// od, it is overwritten.
    fn cudaF_diff_normalize_per_row / cudaD_diff_normalize_per_row(
        Gr: usize, Bl: usize, id: *mut Real, id_stride: c_int, iv: *const Real, iv_dim: MatrixDim, od: *const Real,
        od_stride: c_int, target_rms: Real, add_log_stddev: bool
    ) {
        let d = first_rows(iv_dim, Gr);
        let (rows, cols) = (0..d.rows, d.cols + usize::from(add_log_stddev));
        let od = od.shaped(d.rows, cols, od_stride)?;
        let d_log_rms = add_log_stddev.then(|| od.block(rows.clone(), d.cols..cols));
        let dy = od.block(rows, 0..d.cols);
        normalize::normalize_grad(id.like(d, id_stride)?, iv.of(d)?, dy, d_log_rms, target_rms)
    }

    /// One step of an LSTM. A row of the input holds the parts of the input gate, the forget gate, the
    /// candidate and the output gate, the cell as it was, and with a dropout mask three factors for the
    /// gates. params has three rows of peepholes. Overwrites out with the new cell and the hidden state.
    fn cudaF_lstm_nonlinearity / cudaD_lstm_nonlinearity(
        Gr: dim3, Bl: dim3, input: *const Real, in_stride: c_int, params: *const Real, params_stride: c_int,
        out_stride: c_int, cell_dim: c_int, have_dropout_mask: Flag, num_rows: c_int, out: *mut Real
    ) {
        let x = input.shaped(num_rows, 5 * cell_dim + 3 * usize::from(have_dropout_mask), in_stride)?;
        let peepholes = params.shaped(3, cell_dim, params_stride)?;
        lstm_cell::forward(out.shaped(num_rows, 2 * cell_dim, out_stride)?, x, peepholes)
    }

    /// The gradients of `lstm_nonlinearity`. A unit whose deriv_sum_in is below count times its threshold
    /// in self_repair_config is pushed towards its linear range. input_deriv may be NULL. Unless
    /// params_deriv is NULL, it and self_repair_sum_out are overwritten, and the other sums are added to.
    fn cudaF_diff_lstm_nonlinearity / cudaD_diff_lstm_nonlinearity(
        Gr: dim3, Bl: dim3, cell_dim: c_int, have_dropout_mask: Flag, num_rows: c_int, input: *const Real,
        in_stride: c_int, params: *const Real, params_stride: c_int, output_deriv: *const Real,
        output_deriv_stride: c_int, deriv_sum_in: *const f64, deriv_sum_in_stride: c_int,
        self_repair_config: *const Real, count: f64, input_deriv: *mut Real, input_deriv_stride: c_int,
        params_deriv: *mut Real, params_deriv_stride: c_int, value_sum_out: *mut f64, value_sum_out_stride: c_int,
        deriv_sum_out: *mut f64, deriv_sum_out_stride: c_int, self_repair_sum_out: *mut Real,
        self_repair_sum_out_stride: c_int
    ) {
        let x = input.shaped(num_rows, 5 * cell_dim + 3 * usize::from(have_dropout_mask), in_stride)?;
        let dy = output_deriv.shaped(num_rows, 2 * cell_dim, output_deriv_stride)?;
        let dx = input_deriv.optional().map(|dx| dx.shaped(num_rows, 5 * cell_dim, input_deriv_stride));
        let (gates, units) = (Layout::packed(3, cell_dim), Layout::packed(5, cell_dim));
        let statistics = match params_deriv.optional() {
            None => None,
            Some(params_deriv) => Some(lstm_cell::Statistics {
                d_peepholes: params_deriv.like(gates, params_deriv_stride)?,
                repaired: self_repair_sum_out.like(units, self_repair_sum_out_stride)?,
                sums: [
                    value_sum_out.like(units, value_sum_out_stride)?,
                    deriv_sum_out.like(units, deriv_sum_out_stride)?,
                ],
            }),
        };
        let slope_sums = deriv_sum_in.like(units, deriv_sum_in_stride)?;
        let repair = lstm_cell::Repair { slope_sums, settings: self_repair_config.row(10)?, count };
        lstm_cell::backward(dx.transpose()?, statistics, [x, params.like(gates, params_stride)?, dy], repair)
    }
}
