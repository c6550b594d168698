//! The public element-wise operations.
//!
//! One entry gives the function of `ops`, the Rust function, the C export and the comment of both. Its
//! body is most often `map(formula, output, inputs, scalars)`. `short_rows` adds the C export's fast
//! path for one short row, which suits a formula that has `SHORT_ROWS`.

/// Passes the table to the macro `$declare`.
macro_rules! operations {
    ($declare:ident) => {$declare! {
        /// Overwrites y with `value`. For integers, it must be one that they can hold.
        fn fill / rk_fill<T: Element>(y: ViewMut<T>, value: f64), short_rows =
            if y.dtype().is_float() { map(Fill, y, [], [value]) } else { convert::fill_integers(y, value) };

        /// Overwrites y with x, bit for bit if they hold one type. x broadcasts. Otherwise a float is
        /// rounded to the nearest, and an integer towards 0 and into its range, with 0 for NaN.
        fn copy / rk_copy<T: Element>(y: ViewMut<T>, x: View<T>), short_rows =
            if y.dtype() == x.dtype() { copy_bits(y, x) } else { convert::cast(y, x) };

        /// Overwrites y with scale * x + shift. x broadcasts.
        fn affine / rk_affine<T: Float>(y: ViewMut<T>, x: View<T>, scale: f64, shift: f64), short_rows =
            map(Affine, y, [x], [scale, keeping_signs(shift)]);

        /// Overwrites y with alpha * a + beta * b. a and b broadcast. With beta = 0, b is not read.
        fn add / rk_add<T: Float>(y: ViewMut<T>, alpha: f64, a: View<T>, beta: f64, b: View<T>), short_rows =
            weighted_sum(y, alpha, a, beta, b);

        /// Overwrites y with a * b, cell by cell. a and b broadcast.
        fn mul / rk_mul<T: Float>(y: ViewMut<T>, a: View<T>, b: View<T>), short_rows = map(Mul, y, [a, b], []);

        /// Overwrites y with a / b, cell by cell. a and b broadcast.
        fn div / rk_div<T: Float>(y: ViewMut<T>, a: View<T>, b: View<T>), short_rows = map(Div, y, [a, b], []);

        /// Overwrites y with 1 where a > b, else 0. a and b broadcast.
        fn greater / rk_greater<T: Float>(y: ViewMut<T>, a: View<T>, b: View<T>), short_rows =
            map(Greater, y, [a, b], []);

        /// Overwrites y with x moved towards 0 by `amount`, stopping at 0: the step of L1 regularisation.
        /// One shape.
        fn shrink / rk_shrink<T: Float>(y: ViewMut<T>, x: View<T>, amount: f64), short_rows =
            map(Shrink, y, [x], [amount]);

        /// Overwrites y with x, raised to `low` and lowered to `high`. Either may be infinite. NaN stays NaN.
        /// One shape.
        fn clamp / rk_clamp<T: Float>(y: ViewMut<T>, x: View<T>, low: f64, high: f64) =
            check::ordered(low, high).and_then(|()| map(Clamp, y, [x], [low, high]));

        /// Overwrites y with 0 where the mask is 0, else x. One shape; the mask may hold floats where x
        /// holds doubles.
        fn mask / rk_mask<T: Float, M: Float>(y: ViewMut<T>, x: View<T>, mask: View<M>), short_rows =
            apply_mask(y, x, mask);

        /// Overwrites y with e^x. One shape.
        fn exp / rk_exp<T: Float>(y: ViewMut<T>, x: View<T>), short_rows = map(Exp, y, [x], []);

        /// Overwrites y with ln(max(x, lowest)); -infinity clamps nothing. NaN stays NaN. One shape.
        fn log / rk_log<T: Float>(y: ViewMut<T>, x: View<T>, lowest: f64), short_rows = map(Log, y, [x], [lowest]);

        /// Overwrites y with x^exponent, with the special cases of C's `pow`. The exponent is first
        /// rounded to the type of x. One shape.
        fn pow / rk_pow<T: Float>(y: ViewMut<T>, x: View<T>, exponent: f64) = map(Pow, y, [x], [exponent]);

        /// Overwrites y with 1 / (1 + e^-x). One shape.
        fn sigmoid / rk_sigmoid<T: Float>(y: ViewMut<T>, x: View<T>), short_rows = map(Sigmoid, y, [x], []);

        /// Overwrites dx with y * (1 - y) * dy, where y is the sigmoid's output. One shape.
        fn sigmoid_grad / rk_sigmoid_grad<T: Float>(dx: ViewMut<T>, y: View<T>, dy: View<T>), short_rows =
            map(SigmoidGrad, dx, [y, dy], []);

        /// Overwrites y with tanh x. One shape.
        fn tanh / rk_tanh<T: Float>(y: ViewMut<T>, x: View<T>), short_rows = map(Tanh, y, [x], []);

        /// Overwrites dx with (1 - y^2) * dy, where y is the output of tanh. One shape.
        fn tanh_grad / rk_tanh_grad<T: Float>(dx: ViewMut<T>, y: View<T>, dy: View<T>), short_rows =
            map(TanhGrad, dx, [y, dy], []);

        /// Overwrites y with x where x > 0, else 0, for NaN too. One shape.
        fn relu / rk_relu<T: Float>(y: ViewMut<T>, x: View<T>), short_rows = map(Relu, y, [x], []);

        /// Overwrites dx with dy where y > 0, else 0, where y is the ReLU's output. One shape.
        fn relu_grad / rk_relu_grad<T: Float>(dx: ViewMut<T>, y: View<T>, dy: View<T>), short_rows =
            map(ReluGrad, dx, [y, dy], []);
    }};
}

pub(crate) use operations;
