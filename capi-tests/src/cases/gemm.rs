use super::prelude::*;

fn product(t: &Trial<'_>, [m, n, k]: [usize; 3], trans_a: bool, trans_b: bool) {
    let factor =
        |trans, rows, cols| if trans { t.random(cols, rows) } else { t.random(rows, cols) };
    let at = |x: &Matrix, trans, i, j| if trans { x.at(j, i) } else { x.at(i, j) };
    let (a, b, alpha, beta) =
        (factor(trans_a, m, k), factor(trans_b, k, n), t.scalar(), t.scalar());
    let c = if beta == 0.0 { t.stale(m, n) } else { t.random(m, n) };
    call!(t, rk_gemm(c, alpha, a, u32::from(trans_a), b, u32::from(trans_b), beta));
    c.expect(|i, j| {
        let terms = (0..k).map(|l| alpha * at(&a, trans_a, i, l) * at(&b, trans_b, l, j));
        Sum::of(terms).plus(if beta == 0.0 { 0.0 } else { beta * c.at(i, j) }).like_blas()
    });
}

fn each_way(t: &Trial<'_>, shapes: &[[usize; 3]]) {
    for &shape in shapes {
        (0..4).for_each(|flags| product(t, shape, flags & 1 != 0, flags & 2 != 0));
    }
}

pub const CASES: &[Case] = &[
    Case::swept("rk_gemm", |t| {
        let depth = t.pick(&[0, 1, 2, 3, 9, if t.rows * t.cols < 5000 { 51 } else { 12 }]);
        product(t, [t.rows, t.cols, depth], t.below(2) == 0, t.below(2) == 0);
    }),
    Case::once("rk_gemm in tiles of every size", |t| {
        for m in 1..=26 {
            for n in [1, 3, 4, 8, 16, 20, 32, 47, 48, 61, 64] {
                product(
                    t,
                    [m, n, t.pick(&[1, 3, 4, 18, 35, 70])],
                    t.below(2) == 0,
                    t.below(2) == 0,
                );
            }
        }
    }),
    Case::once("rk_gemm in every small way", |t| {
        let sides = [1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 17, 33, 64];
        for (m, n) in sides.into_iter().flat_map(|m| sides.map(|n| (m, n))) {
            each_way(t, &[[m, n, t.pick(&[1, 2, 3, 4, 5, 8, 11, 33, 64, 65, 300])]]);
        }
    }),
    Case::large("rk_gemm with one long side", |t| {
        for _ in 0..4 {
            let [x, y] = [(); 2].map(|()| t.pick(&[1, 1, 2, 3, 4, 7, 8, 19]));
            let long = 60_000 / x.max(y) + t.below(100);
            each_way(t, &[[long, x, y], [x, long, y], [x, y, long]]);
        }
    }),
    Case::large("rk_gemm in blocks", |t| {
        each_way(t, &[[67, 45, 700], [7, 1100, 513], [401, 530, 19]])
    }),
    Case::large("rk_gemm with few rows or columns", |t| {
        each_way(t, &[[1, 700, 600], [700, 1, 600], [3, 130, 1100], [350, 5, 530], [30, 301, 263]]);
    }),
    Case::large("rk_gemm of long sums", |t| {
        each_way(t, &[[1, 1, 9000], [9, 20, 6500], [40, 2, 4097]])
    }),
    Case::once("rk_gemm of vectors", |t| {
        for len in [2, 31, 32, 33, 135, 255, 256, 530] {
            for other in [2, 9, 10, 33, 34, 200] {
                for shape in [[1, len, other], [len, 1, other], [other, len, 1]] {
                    product(t, shape, t.below(2) == 0, t.below(2) == 0);
                }
            }
        }
    }),
    Case::once("rk_gemm refuses an unknown flag", |t| {
        let (c, a) = (t.stale(2, 2), t.random(2, 2));
        attempt!(t, rk_gemm(c, 1.0, a, 0_u32, a, 84_u32, 0.0))
            .is_refused(RK_ERROR_ARGUMENT, &["trans_b is 84"]);
    }),
];
