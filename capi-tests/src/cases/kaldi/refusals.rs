//! Faults that lie in an array's contents, or between arguments.

use super::prelude::*;

pub const CASES: &[Case] = &[
    Case::once("kaldi skips an index out of range on a device", |t| {
        let (y, x, labels) = (t.random(2, 3), t.random(2, 3), t.ints(2, |k| 3 * k as i64));
        let (v, starts, ranges) = (
            t.random(1, 2),
            t.ints(3, |k| 2 * k.min(1) as i64),
            records(t, 2, 2, |k, end| (3 * k * end) as i64),
        );
        let outcomes = [
            kaldi!(t, matrix_add_to_elements(..items(2), 0.0, y, dim(&y), labels)),
            kaldi!(t, add_smat(..items(2), y, dim(&y), 0.0, starts, labels, v)),
            kaldi!(t, add_row_ranges(..cells(&y), y, dim(&y), x, dim(&x), ranges)),
        ];
        assert_eq!(outcomes.map(|outcome| outcome.status), [RK_ERROR_INDEX; 3]);
    })
    .device_only(),
    Case::once("kaldi refuses an index out of range", |t| {
        let (y, v, launch) = (t.random(2, 3), t.random(1, 2), each_row(1));
        let (beyond, negative, pairs) = (
            t.ints(2, |k| 3 * k as i64),
            t.ints(2, |k| -(k as i64)),
            records(t, 2, 2, |k, _| 4 * k as i64),
        );
        kaldi!(t, diff_xent(..launch, beyond, y, v, dim(&y)))
            .is_refused(RK_ERROR_INDEX, &["vec_tgt[1] is 3"]);
        kaldi!(t, matrix_add_to_elements(..launch, 1.0, y, dim(&y), beyond))
            .is_refused(RK_ERROR_INDEX, &["elements holds 3"]);
        kaldi!(t, matrix_add_indexed_values(..launch, dim(&y), 1.0, pairs, v, N(2), y))
            .is_refused(RK_ERROR_INDEX, &["indices[1] is 4"]);
        let x = t.random(2, 3);
        kaldi!(t, randomize(..launch, y, x, negative, dim(&y), dim(&x)))
            .is_refused(RK_ERROR_INDEX, &["copy_from[1] is -1"]);
        let ranges = records(t, 2, 2, |k, end| (3 * k * end) as i64);
        kaldi!(t, add_row_ranges(..launch, y, dim(&y), x, dim(&x), ranges))
            .is_refused(RK_ERROR_INDEX, &["from 0 to 3"]);
    })
    .host_only(),
    Case::once("kaldi names the cause when it gets the arguments of 2019", |t| {
        let (x, y) = (t.random(2, 3), t.random(1, 3));
        kaldi!(t, add_row_sum_mat(..line(3), y, x, dim(&x), 1.0, 0.0))
            .is_refused(RK_ERROR_ARGUMENT, &["since March 2020"]);
        kaldi!(t, trace_mat_mat_trans(..cells(&x), x, x, dim(&x), N(x.stride), y))
            .is_refused(RK_ERROR_ARGUMENT, &["since March 2020"]);
    })
    .host_only(),
    Case::once("kaldi refuses a sparse matrix that is not sound", |t| {
        let (y, values, columns) = (t.random(2, 3), t.random(1, 2), t.ints(2, |k| 3 * k as i64));
        for (starts, cause) in [([0, 2, 1], "row_ptr[2] is 1"), ([0, 1, 2], "col_idx[1] is 3")] {
            let starts = t.ints(3, |k| starts[k]);
            kaldi!(t, add_smat(..each_row(1), y, dim(&y), 1.0, starts, columns, values))
                .is_refused(RK_ERROR_INDEX, &[cause]);
        }
    })
    .host_only(),
    Case::once("kaldi refuses a negative label in a graph", |t| {
        let (ranges, arcs) = (
            records(t, 1, 2, |_, end| end as i64),
            records(t, 1, 3, |_, field| -(field as i64 % 2)),
        );
        let [probs, before, alpha] = [(); 3].map(|()| t.typed(DType::F32, 1, 2, |_, _| 1.0));
        kaldi!(
            t,
            ["cuda_chain_hmm_forward"](
                ..each_row(1),
                ranges,
                arcs,
                N(1),
                N(1),
                probs,
                N(1),
                before,
                alpha
            )
        )
        .is_refused(RK_ERROR_INDEX, &["transitions holds a negative"]);
    })
    .host_only(),
    Case::once("kaldi refuses an overlap", |t| {
        let (y, rows) = (t.random(3, 3), t.ints(3, |k| 2 - k as i64));
        kaldi!(t, copy_rows(..cells(&y), y, y, rows, dim(&y), N(y.stride)))
            .is_refused(RK_ERROR_OVERLAP, &["a row of src"]);
        kaldi!(t, add_mat(..cells(&y), 1.0, y, y, dim(&y), N(y.stride), 1_u32))
            .is_refused(RK_ERROR_OVERLAP, &["dst", "src"]);
    })
    .host_only(),
    Case::once("kaldi refuses to write the indices or the pointers that it follows", |t| {
        let (x, picks) = (t.random(2, 1), t.ints(8, |_| 0));
        let (inside, one) = (picks.address(), N(1));
        kaldi!(t, add_to_rows(..cells(&x), 1.0, inside, x, picks, dim(&x), one))
            .is_refused(RK_ERROR_OVERLAP, &["a row of dst", "reorder"]);

        let mut table = [std::ptr::null_mut::<u8>(); 2];
        let start = table.as_mut_ptr();
        // SAFETY: the table has two entries. The first now points at the second.
        unsafe { start.write(start.add(1).cast()) };
        let (table, from, ones) = (start.cast_const(), [x.address(); 2], [1_i32; 2]);
        kaldi!(t, copy_to_rows_direct(..cells(&x), table, x, dim(&x)))
            .is_refused(RK_ERROR_OVERLAP, &["a row of dst"]);
        let sizes = ones.as_ptr();
        kaldi!(t, batched_copy_mats(N(2), sizes, sizes, from.as_ptr(), sizes, table, sizes))
            .is_refused(RK_ERROR_OVERLAP, &["outputs"]);
    })
    .host_only(),
    Case::once("kaldi refuses a setting that makes no sense", |t| {
        let (y, x) = (t.random(2, 3), t.random(2, 9));
        kaldi!(t, mul_rows_group_mat(..cells(&y), y, x, dim(&y), N(x.stride), N(2)))
            .is_refused(RK_ERROR_ARGUMENT, &["group_size is 2"]);
        kaldi!(t, group_pnorm(..cells(&y), y, x, dim(&y), N(x.stride), N(3), -1.0))
            .is_refused(RK_ERROR_ARGUMENT, &["power is -1"]);
        kaldi!(t, add_diag_vec_mat(..cells(&y), 1.0, y, dim(&y), x, x, N(9), N(2), 1.0))
            .is_refused(RK_ERROR_ARGUMENT, &["strides 9 and 2"]);
        kaldi!(t, copy_low_upp(..cells(&y), y, dim(&y))).is_refused(RK_ERROR_SHAPE, &["2 x 3"]);
    }),
    Case::once("kaldi refuses a whole batch for its last item", |t| {
        let (x, y, ones) = (t.random(1, 2), t.stale(1, 2), [1_i32; 2]);
        let sizes = ones.as_ptr();
        let (from, to) = ([x.address(); 2], [y.address(), std::ptr::null_mut()]);
        kaldi!(t, batched_copy_mats(N(2), sizes, sizes, from.as_ptr(), sizes, to.as_ptr(), sizes))
            .is_refused(RK_ERROR_ARGUMENT, &["outputs is null"]);
    }),
];
