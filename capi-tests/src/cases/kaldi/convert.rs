use super::prelude::*;

/// Small integers in rows with padding, between guard bytes.
struct Compressed {
    words: Matrix,
    size: usize,
    stride: usize,
}

impl Compressed {
    fn new(t: &Trial<'_>, size: usize) -> Self {
        let stride = t.cols + t.below(3);
        Self { words: t.ints((t.rows * stride + 4) * size / 4 + 1, |_| 0x5555_5555), size, stride }
    }

    fn address(&self) -> *mut u8 {
        self.words.address().wrapping_add(2 * self.size)
    }

    #[track_caller]
    fn expect(&self, t: &Trial<'_>, integer: impl Fn(usize, usize) -> i32) {
        let mut expected = vec![0x55; 4 * self.words.result().len()];
        for (i, j) in (0..t.rows).flat_map(|i| (0..t.cols).map(move |j| (i, j))) {
            let at = (2 + i * self.stride + j) * self.size;
            expected[at..][..self.size].copy_from_slice(&integer(i, j).to_le_bytes()[..self.size]);
        }
        assert!(self.words.bytes() == expected);
    }
}

/// Halves show the rounding, and some lie beyond the type.
fn compress(t: &Trial<'_>, name: &str, size: usize, low: i32) {
    let (span, clamps) = (1 << (8 * size), t.below(2) == 0);
    let x = t.typed(DType::F32, t.rows, t.cols, |_, _| {
        (t.below(4 * span as usize) as f64 - 2.0 * f64::from(span)) / 8.0
    });
    let integer = |i, j| match (4.0 * x.at(i, j)).round_ties_even() as i32 {
        whole if clamps => whole.clamp(low, low + span - 1),
        whole => (whole - low).rem_euclid(span) + low,
    };
    let (packed, y) = (Compressed::new(t, size), t.typed(DType::F32, t.rows, t.cols, |_, _| NAN));
    let (address, stride) = (packed.address(), N(packed.stride));
    kaldi!(
        t,
        [format!("cuda_compress_{name}")](
            ..cells(&x),
            x,
            dim(&x),
            address,
            stride,
            Plain(4_f32),
            clamps
        )
    )
    .succeeds();
    kaldi!(
        t,
        [format!("cuda_uncompress_{name}")](
            ..cells(&y),
            y,
            dim(&y),
            address,
            stride,
            Plain(0.25_f32)
        )
    )
    .succeeds();
    packed.expect(t, integer);
    y.expect(|i, j| Exact(f64::from(integer(i, j)) / 4.0));
}

pub const CASES: &[Case] = &[
    case!("copy_from_mat", |t| {
        for (dtype, from) in TYPES {
            let (x, name) = (
                t.typed(dtype, t.rows, t.cols, |_, _| t.value() / 3.0),
                format!("cuda_copy_from_mat_{}{from}", letter(t)),
            );
            let (y, z) = (t.stale(t.rows, t.cols), t.stale(t.cols, t.rows));
            kaldi!(t, [&name](..cells(&y), y, x, dim(&y), dim(&x))).succeeds();
            y.expect(|i, j| Exact(x.at(i, j)));
            let squares =
                (Dim3(x.cols.div_ceil(32) as u32, x.rows.div_ceil(32) as u32, 1), Dim3(32, 8, 1));
            kaldi!(t, [name + "_trans"](..squares, z, x, dim(&z), dim(&x))).succeeds();
            z.expect(|i, j| Exact(x.at(j, i)));
        }
    }),
    case!("vectors between types", |t| {
        let (x, col) = (t.random(t.rows, t.cols + 1), t.below(t.cols + 1));
        for (dtype, to) in TYPES {
            let (y, name) = (
                t.typed(dtype, 1, t.rows, |_, _| NAN),
                if to == 'f' { "copy_col_from_mat_fd" } else { "copy_col_from_mat_df" },
            );
            kaldi!(t, [t.typed_name(name)](..line(t.rows), y, N(col), x, dim(&x), N(t.rows)))
                .succeeds();
            y.expect(|_, i| Exact(x.at(i, col)));
            if dtype != t.real {
                let (y, name) = (
                    t.typed(dtype, t.rows, 1, |_, _| NAN),
                    format!("cublas_copy_kaldi_{}{to}", letter(t)),
                );
                kaldi!(t, [name](..line(t.rows), N(t.rows), x, N(x.stride), y, N(y.stride)))
                    .succeeds();
                y.expect(|i, _| Exact(x.at(i, 0)));
            }
        }
    }),
    case!("integers", |t| {
        let (y, v) =
            (t.typed(DType::I32, t.rows, t.cols, |_, _| t.below(99) as f64), t.ints(t.cols, |_| 9));
        kaldi!(t, ["cuda_int32_add"](..cells(&y), y, Plain(-16_777_217), dim(&y))).succeeds();
        y.expect(|i, j| Exact(y.at(i, j) - 16_777_217.0));
        kaldi!(t, ["cuda_int32_set_const"](..cells(&y), y, Plain(-3), dim(&y))).succeeds();
        y.expect(|_, _| Exact(-3.0));
        kaldi!(t, ["cuda_int32_sequence"](..items(t.cols), v, N(t.cols), Plain(-2))).succeeds();
        kaldi!(t, ["cuda_legacy_noop"]()).succeeds();
        v.expect(|_, j| Exact(j as f64 - 2.0));
    }),
    case!("compress_int8", |t| compress(t, "int8", 1, -128)),
    case!("compress_uint8", |t| compress(t, "uint8", 1, 0)),
    case!("compress_int16", |t| compress(t, "int16", 2, -32_768)),
    case!("compress_uint16", |t| compress(t, "uint16", 2, 0)),
    case!("compress_uint8_sign", |t| {
        let (x, signs) =
            (t.typed(DType::F32, t.rows, t.cols, |_, _| t.value()), Compressed::new(t, 1));
        let address = signs.address();
        kaldi!(t, ["cuda_compress_uint8_sign"](..cells(&x), x, dim(&x), address, N(signs.stride)))
            .succeeds();
        signs.expect(t, |i, j| (x.at(i, j) > 0.0).into());
    }),
];
