//! `Matrix` and `Vector`, in both types.

use std::panic::{UnwindSafe, catch_unwind};

fn panic_message<R>(body: impl FnOnce() -> R + UnwindSafe) -> String {
    *catch_unwind(body).err().expect("it panics").downcast().expect("with a message")
}

macro_rules! tests {
    ($($module:ident: $real:ty),*) => {$(mod $module {
        use rekern::ErrorKind;

        use super::panic_message;

        type Real = $real;
        type Matrix = rekern::Matrix<Real>;
        type Vector = rekern::Vector<Real>;

        /// Small integers, so that every sum and product is exact.
        fn numbered(rows: usize, cols: usize) -> Matrix {
            let elements = (0..rows * cols).map(|k| (k * 7 % 23) as Real - 11.0);
            Matrix::from_flat(elements.collect(), rows, cols).unwrap()
        }

        fn from_fn(rows: usize, cols: usize, cell: impl Fn(usize, usize) -> Real) -> Matrix {
            let elements = (0..rows * cols).map(|k| cell(k / cols, k % cols));
            Matrix::from_flat(elements.collect(), rows, cols).unwrap()
        }

        #[test]
        fn construction_checks_the_length() {
            let error = Matrix::from_flat(vec![0.0; 5], 2, 3).unwrap_err();
            assert!(error.to_string().ends_with("5 elements; expected 2 x 3"));
            assert!(Matrix::from_flat(vec![], usize::MAX / 2 + 1, 2).is_err());
            let error = Matrix::from_rows([vec![1.0], vec![2.0], vec![]]).unwrap_err();
            assert!(error.to_string().contains("row 2 has 0 elements; expected 1"));
            assert_eq!(Matrix::from_rows([[1.0, 2.0], [3.0, 4.0]]).unwrap().into_vec(), [1.0, 2.0, 3.0, 4.0]);
            assert!(panic_message(|| Matrix::zeros(usize::MAX, 2)).contains("overflows"));
            let error = Matrix::zeros(1 << 31, 0).checked_mul(&Matrix::zeros(0, 1 << 31)).unwrap_err();
            assert!(error.to_string().contains("cannot allocate"));
            assert!(Vector::try_from(numbered(2, 2)).is_err());
            assert_eq!(Vector::try_from(numbered(1, 3)).unwrap().transposed(), numbered(1, 3));
        }

        #[test]
        fn a_column_past_the_end_does_not_reach_the_next_row() {
            let mut a = numbered(2, 3);
            assert_eq!((a.get(0, 3), a.get(2, 0), a.get(1, 0)), (None, None, Some(10.0)));
            assert_eq!(a.set(0, 3, 9.0).unwrap_err().kind(), ErrorKind::Index);
            assert_eq!(a, numbered(2, 3));
            a.set(1, 2, 9.0).unwrap();
            a[(1, 2)] += 1.0;
            assert_eq!(a.as_slice()[5], 10.0);
            assert!(panic_message(|| a[(0, 3)]).contains("(0, 3); expected one within 2 x 3"));
            let mut v = Vector::zeros(2);
            v.set(1, 4.0).unwrap();
            assert!(v.set(2, 4.0).is_err());
            assert_eq!((v[1], v.get(1), v.get(2)), (4.0, Some(4.0), None));
        }

        #[test]
        fn operations_agree_with_plain_loops_at_any_shape() {
            for (m, k, n) in [(0, 0, 0), (0, 3, 2), (3, 0, 2), (1, 1, 1), (2, 3, 4), (33, 70, 31)] {
                let (a, b, c) = (numbered(m, k), numbered(k, n), numbered(k, m).transposed());
                assert_eq!(c, from_fn(m, k, |i, j| numbered(k, m)[(j, i)]));
                let product = from_fn(m, n, |i, j| (0..k).map(|l| a[(i, l)] * b[(l, j)]).sum());
                assert_eq!([&a * &b, a.clone() * b.clone()], [product.clone(), product]);
                let sum = from_fn(m, k, |i, j| a[(i, j)] + c[(i, j)]);
                assert_eq!([&a + &c, a.clone() + &c], [sum.clone(), sum]);
                let difference = from_fn(m, k, |i, j| a[(i, j)] - c[(i, j)]);
                assert_eq!([&a - &c, a.clone() - c], [difference.clone(), difference]);
                let scaled = from_fn(m, k, |i, j| a[(i, j)] * -2.5);
                assert_eq!([-2.5 * &a, -(&a * 2.5)], [scaled.clone(), scaled]);
                let v: Vector = (0..k).map(|l| l as Real).collect();
                let image = (0..m).map(|i| (0..k).map(|l| a[(i, l)] * v[l]).sum()).collect();
                assert_eq!(&a * &v, image);
                assert_eq!(&v + &v - 3.0 * &v, -&v);
                let padded = a.zero_padded(32);
                let (rows, cols) = (m.next_multiple_of(32), k.next_multiple_of(32));
                assert_eq!(padded, from_fn(rows, cols, |i, j| a.get(i, j).unwrap_or(0.0)));
                assert_eq!([padded.truncated(m, k), a.truncated(99, 99)], [a.clone(), a]);
            }
            assert!(panic_message(|| numbered(1, 1).zero_padded(0)).contains("multiple is 0"));
        }

        #[test]
        fn a_mismatch_names_both_shapes_in_the_panic_and_in_the_checked_form() {
            let (a, b) = (numbered(2, 3), numbered(4, 5));
            let (u, v) = (Vector::zeros(6), Vector::zeros(7));
            for (shapes, error, message) in [
                (["2 x 3", "4 x 5"], a.checked_add(&b).err(), panic_message(|| &a + &b)),
                (["2 x 3", "4 x 5"], a.checked_sub(&b).err(), panic_message(|| a.clone() - &b)),
                (["2 x 3", "4 x 5"], a.checked_mul(&b).err(), panic_message(|| &a * &b)),
                (["2 x 3", "6 x 1"], a.checked_mul_vector(&u).err(), panic_message(|| &a * &u)),
                (["6 x 1", "7 x 1"], u.checked_add(&v).err(), panic_message(|| u.clone() + &v)),
                (["6 x 1", "7 x 1"], u.checked_sub(&v).err(), panic_message(|| &u - &v)),
                (["6 x 1", "7 x 1"], u.checked_dot(&v).err(), panic_message(|| u.dot(&v))),
            ] {
                let error = error.expect(&message);
                assert_eq!((error.kind(), &error.to_string()), (ErrorKind::Shape, &message));
                assert!(shapes.iter().all(|shape| message.contains(shape)), "{message}");
            }
        }

        #[test]
        fn equality_is_exact_and_closeness_is_separate() {
            let (a, b) = (Matrix::from([[100.0, 0.0]]), Matrix::from([[100.5, 0.0]]));
            assert!(a != b && a.approx_eq(&b, 0.6, 0.0) && a.approx_eq(&b, 0.0, 0.01));
            assert!(!a.approx_eq(&b, 0.2, 0.002) && !a.approx_eq(&a.transposed(), 1.0, 1.0));
            assert_ne!(Matrix::zeros(2, 3), Matrix::zeros(3, 2));
            let (nan, infinite) = (Vector::from([Real::NAN]), Vector::from([Real::INFINITY]));
            assert!(!nan.approx_eq(&nan, 1.0, 1.0) && infinite.approx_eq(&infinite, 0.0, 0.0));
        }

        #[test]
        fn norms() {
            let v = Vector::from([3.0, -4.0, 5.0]);
            assert!((v.norm(3.0) - 6.0).abs() <= 16.0 * Real::EPSILON);
            assert_eq!(Vector::from([Real::MAX / 2.0, 0.0]).norm(2.0), Real::MAX / 2.0);
            assert_eq!(Vector::default().norm(2.0), 0.0);
            assert_eq!(v.checked_norm(Real::NAN).unwrap_err().kind(), ErrorKind::Argument);
            assert!(panic_message(|| v.norm(0.0)).contains("p is 0"));
        }

        #[test]
        fn display() {
            assert_eq!(Matrix::from([[1.0, -2.5], [30.0, 4.0]]).to_string(), "[[   1, -2.5],\n [  30,    4]]");
            assert_eq!(format!("{:5.1}", Matrix::from([[1.0, 2.0]])), "[[  1.0,   2.0]]");
            assert_eq!([Matrix::zeros(0, 2), Matrix::zeros(2, 0)].map(|m| m.to_string()), ["[]", "[[],\n []]"]);
            assert_eq!(format!("{:.2}", Vector::from([1.0, 0.5])), "[1.00, 0.50]");
        }
    })*};
}

tests!(single: f32, double: f64);
