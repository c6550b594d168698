//! Each cell from the same cell of each input.

use super::prelude::*;

symbols! {
    /// Overwrites mat with `value`.
    fn cudaF_set_const / cudaD_set_const(Gr: dim3, Bl: dim3, mat: *mut Real, value: Real, d: MatrixDim) {
        elementwise::fill(mat.of(d)?, value)
    }

    /// Overwrites x with 1.
    fn cudaF_one / cudaD_one(Gr: c_int, Bl: c_int, x: *mut Real, dim: c_int) {
        elementwise::fill(x.row(dim)?, 1.0)
    }

    /// Adds `value` to mat.
    fn cudaF_add / cudaD_add(Gr: dim3, Bl: dim3, mat: *mut Real, value: Real, d: MatrixDim) {
        let mat = mat.of(d)?;
        map(Affine, mat, [*mat], [1.0, value])
    }

    /// Multiplies mat by `value`.
    fn cudaF_scale / cudaD_scale(Gr: dim3, Bl: dim3, mat: *mut Real, value: Real, d: MatrixDim) {
        let mat = mat.of(d)?;
        elementwise::affine(mat, *mat, value, 0.0)
    }

    /// Overwrites data with 1 / data.
    fn cudaF_invert_elements / cudaD_invert_elements(Gr: dim3, Bl: dim3, data: *mut Real, d: MatrixDim) {
        let data = data.of(d)?;
        map(Reciprocal, data, [*data], [])
    }

    /// Overwrites each `orig` in v with `changed`.
    fn cudaF_replace_value / cudaD_replace_value(
        Gr: c_int, Bl: c_int, v: *mut Real, dim: c_int, orig: Real, changed: Real
    ) {
        let v = v.row(dim)?;
        map(Replace, v, [*v], [orig, changed])
    }

    /// Multiplies mat by A, cell by cell.
    fn cudaF_mul_elements / cudaD_mul_elements(
        Gr: dim3, Bl: dim3, mat: *mut Real, A: *const Real, dst_d: MatrixDim, src_stride: c_int
    ) {
        let mat = mat.of(dst_d)?;
        elementwise::mul(mat, *mat, A.like(dst_d, src_stride)?)
    }

    /// Multiplies v by a, cell by cell.
    fn cudaF_vec_mul_elements / cudaD_vec_mul_elements(
        Gr: c_int, Bl: c_int, v: *mut Real, a: *const Real, dim: c_int
    ) {
        let v = v.row(dim)?;
        elementwise::mul(v, *v, a.row(dim)?)
    }

    /// Divides mat by A, cell by cell.
    fn cudaF_div_elements / cudaD_div_elements(
        Gr: dim3, Bl: dim3, mat: *mut Real, A: *const Real, dst_d: MatrixDim, src_stride: c_int
    ) {
        let mat = mat.of(dst_d)?;
        elementwise::div(mat, *mat, A.like(dst_d, src_stride)?)
    }

    /// Overwrites mat with fmax(mat, A).
    fn cudaF_max / cudaD_max(
        Gr: dim3, Bl: dim3, mat: *mut Real, A: *const Real, dst_d: MatrixDim, src_stride: c_int
    ) {
        let mat = mat.of(dst_d)?;
        map(Max, mat, [*mat, A.like(dst_d, src_stride)?], [])
    }

    /// Overwrites mat with fmin(mat, other).
    fn cudaF_min / cudaD_min(
        Gr: dim3, Bl: dim3, mat: *mut Real, other: *const Real, mat_d: MatrixDim, other_stride: c_int
    ) {
        let mat = mat.of(mat_d)?;
        map(Min, mat, [*mat, other.like(mat_d, other_stride)?], [])
    }

    /// Overwrites dst with A * B / C, or with A where C is 0.
    fn cudaF_set_mat_mat_div_mat / cudaD_set_mat_mat_div_mat(
        Gr: dim3, Bl: dim3, A: *const Real, B: *const Real, C: *const Real, dst: *mut Real, d: MatrixDim,
        stride_a: c_int, stride_b: c_int, stride_c: c_int
    ) {
        map(MulDiv, dst.of(d)?, [A.like(d, stride_a)?, B.like(d, stride_b)?, C.like(d, stride_c)?], [])
    }

    /// Sets data to alpha * A * B + beta * data, cell by cell.
    fn cudaF_add_mat_mat_elements / cudaD_add_mat_mat_elements(
        Gr: dim3, Bl: dim3, data: *mut Real, A: *const Real, B: *const Real, dim: MatrixDim, A_stride: c_int,
        B_stride: c_int, alpha: Real, beta: Real
    ) {
        let (A, B) = (A.like(dim, A_stride)?, B.like(dim, B_stride)?);
        elementwise::add_product(data.of(dim)?, alpha, (A, Transpose::No), B, beta)
    }

    /// Sets v to alpha * x * y + beta * v, cell by cell.
    fn cudaF_add_vec_vec / cudaD_add_vec_vec(
        Gr: c_int, Bl: c_int, alpha: Real, v: *mut Real, x: *const Real, y: *const Real, beta: Real, dim: c_int
    ) {
        elementwise::add_product(v.row(dim)?, alpha, (x.row(dim)?, Transpose::No), y.row(dim)?, beta)
    }

    /// Overwrites mask with 1 where mat1 equals mat2, else 0.
    fn cudaF_equal_element_mask / cudaD_equal_element_mask(
        Gr: dim3, Bl: dim3, mat1: *const Real, mat2: *const Real, mask: *mut Real, d: MatrixDim, mat2_stride: c_int,
        mask_stride: c_int
    ) {
        map(Equal, mask.like(d, mask_stride)?, [mat1.of(d)?, mat2.like(d, mat2_stride)?], [])
    }

    /// Overwrites y with x, or with epsilon and the sign of x where that is nearer to 0.
    fn cudaF_ensure_nonzero / cudaD_ensure_nonzero(
        Gr: dim3, Bl: dim3, x: *const Real, d: MatrixDim, epsilon: Real, y_stride: c_int, y: *mut Real
    ) {
        map(AwayFromZero, y.like(d, y_stride)?, [x.of(d)?], [epsilon])
    }

    /// Overwrites y with fmax(x, floor_val).
    fn cudaF_floor / cudaD_floor(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, floor_val: Real, dim: MatrixDim, src_stride: c_int
    ) {
        map(AtLeast, y.of(dim)?, [x.like(dim, src_stride)?], [floor_val])
    }

    /// Overwrites y with fmin(x, ceiling_val).
    fn cudaF_ceiling / cudaD_ceiling(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, ceiling_val: Real, dim: MatrixDim, src_stride: c_int
    ) {
        map(AtMost, y.of(dim)?, [x.like(dim, src_stride)?], [ceiling_val])
    }

    /// Raises v to floor_val, and overwrites count with 1 where it did, else 0.
    fn cudaF_vec_apply_floor / cudaD_vec_apply_floor(
        Gr: c_int, Bl: c_int, v: *mut Real, floor_val: Real, count: *mut f32, dim: c_int
    ) {
        updates::limit_and_mark(v.row(dim)?, count.row(dim)?, floor_val, -1.0)
    }

    /// Lowers v to ceiling_val, and overwrites count with 1 where it did, else 0.
    fn cudaF_vec_apply_ceiling / cudaD_vec_apply_ceiling(
        Gr: c_int, Bl: c_int, v: *mut Real, ceiling_val: Real, count: *mut f32, dim: c_int
    ) {
        updates::limit_and_mark(v.row(dim)?, count.row(dim)?, ceiling_val, 1.0)
    }

    /// Overwrites y with 1 where x > 0, else 0.
    fn cudaF_heaviside / cudaD_heaviside(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, d: MatrixDim, src_stride: c_int
    ) {
        map(Step, y.of(d)?, [x.like(d, src_stride)?], [])
    }

    /// Overwrites y with e^x.
    fn cudaF_exp / cudaD_exp(Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, d: MatrixDim, src_stride: c_int) {
        elementwise::exp(y.of(d)?, x.like(d, src_stride)?)
    }

    /// Overwrites v with e^v.
    fn cudaF_vec_apply_exp / cudaD_vec_apply_exp(Gr: c_int, Bl: c_int, v: *mut Real, dim: c_int) {
        let v = v.row(dim)?;
        elementwise::exp(v, *v)
    }

    /// Overwrites y with e^x, after x is clamped to the limits. NaN counts as the lower one.
    fn cudaF_exp_limited / cudaD_exp_limited(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, lower_limit: Real, upper_limit: Real, d: MatrixDim,
        src_stride: c_int
    ) {
        map(ExpWithin, y.of(d)?, [x.like(d, src_stride)?], [lower_limit, upper_limit])
    }

    /// Overwrites y with e^x where x < 0, else x + 1.
    fn cudaF_exp_special / cudaD_exp_special(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, d: MatrixDim, src_stride: c_int
    ) {
        map(ExpThenLinear, y.of(d)?, [x.like(d, src_stride)?], [])
    }

    /// Overwrites y with ln x.
    fn cudaF_log / cudaD_log(Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, d: MatrixDim, src_stride: c_int) {
        elementwise::log(y.of(d)?, x.like(d, src_stride)?, f64::NEG_INFINITY)
    }

    /// Overwrites v with ln v. A negative cell stays as it is, and sets *flag to 1.
    fn cudaF_vec_apply_log / cudaD_vec_apply_log(Gr: c_int, Bl: c_int, v: *mut Real, flag: *mut Real, dim: c_int) {
        updates::log_or_flag(v.row(dim)?, flag.row(1)?)
    }

    /// Overwrites y with x^power.
    fn cudaF_pow / cudaD_pow(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, power: Real, d: MatrixDim, src_stride: c_int
    ) {
        elementwise::pow(y.of(d)?, x.like(d, src_stride)?, power)
    }

    /// Overwrites y with |x|^power, negated where x < 0 if include_sign is set.
    fn cudaF_pow_abs / cudaD_pow_abs(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, power: Real, include_sign: bool, dim: MatrixDim,
        src_stride: c_int
    ) {
        map(PowOfSize, y.of(dim)?, [x.like(dim, src_stride)?], [power, if include_sign { -1.0 } else { 1.0 }])
    }

    /// Overwrites y with ln(1 + e^x), or with x from 10 on.
    fn cudaF_soft_hinge / cudaD_soft_hinge(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, d: MatrixDim, src_stride: c_int
    ) {
        map(Softplus, y.of(d)?, [x.like(d, src_stride)?], [10.0])
    }

    /// Overwrites y with 1 / (1 + e^-x).
    fn cudaF_sigmoid / cudaD_sigmoid(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, d: MatrixDim, src_stride: c_int
    ) {
        elementwise::sigmoid(y.of(d)?, x.like(d, src_stride)?)
    }

    /// Overwrites eout with y * (1 - y) * e.
    fn cudaF_diff_sigmoid / cudaD_diff_sigmoid(
        Gr: dim3, Bl: dim3, eout: *mut Real, e: *const Real, y: *const Real, d: MatrixDim, e_stride: c_int,
        y_stride: c_int
    ) {
        elementwise::sigmoid_grad(eout.of(d)?, y.like(d, y_stride)?, e.like(d, e_stride)?)
    }

    /// Overwrites y with tanh x.
    fn cudaF_tanh / cudaD_tanh(Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, d: MatrixDim, src_stride: c_int) {
        elementwise::tanh(y.of(d)?, x.like(d, src_stride)?)
    }

    /// Overwrites eout with (1 - y^2) * e.
    fn cudaF_diff_tanh / cudaD_diff_tanh(
        Gr: dim3, Bl: dim3, eout: *mut Real, e: *const Real, y: *const Real, d: MatrixDim, e_stride: c_int,
        y_stride: c_int
    ) {
        elementwise::tanh_grad(eout.of(d)?, y.like(d, y_stride)?, e.like(d, e_stride)?)
    }

    /// Moves each weight towards 0 by l1. One that a step of lr * grad would then take across 0 is
    /// cleared, with its gradient.
    fn cudaF_regularize_l1 / cudaD_regularize_l1(
        Gr: dim3, Bl: dim3, wei: *mut Real, grad: *mut Real, l1: Real, lr: Real, d: MatrixDim, stride_grad: c_int
    ) {
        updates::l1_step(wei.of(d)?, grad.like(d, stride_grad)?, l1, lr)
    }

    /// Multiplies v by a / (total * target), kept within a factor of `most`. Where a / total is not
    /// between 0 and 1.01, it sets *flag to 1 instead.
    fn cudaF_set_bias_params / cudaD_set_bias_params(
        Gr: c_int, Bl: c_int, v: *mut Real, a: *const Real, target: Real, most: Real, total: Real, flag: *mut c_int,
        dim: c_int
    ) {
        updates::scale_by_share(v.row(dim)?, flag.row(1)?, a.row(dim)?, [target, most, total])
    }
}
