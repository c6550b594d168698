//! The Rust API's own logic. The mathematics is tested through the C symbols, in `capi-tests`.

use rekern::{ErrorKind, View, ViewMut};

#[test]
fn a_view_must_fit_its_slice() {
    let data = [0.0_f32; 7];
    assert_eq!(
        View::new(&data, 2, 3).unwrap_err().to_string(),
        "View::new: data has 7 elements; expected 2 x 3"
    );
    assert_eq!(View::strided(&data, 2, 3, 4).unwrap().cols(), 3);
    assert_eq!(View::strided(&data, 2, 3, 5).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(View::strided(&data, 2, 3, 2).unwrap_err().kind(), ErrorKind::Argument);
    assert_eq!(View::strided(&data, usize::MAX, 1, 2).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(View::row(&data).block(0..2, 0..1).unwrap_err().kind(), ErrorKind::Shape);
}

#[test]
fn blocks_of_one_matrix_may_be_output_and_input_unless_they_overlap() {
    let mut data = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
    let both = ViewMut::new(&mut data, 2, 4).unwrap();
    let columns = |range| both.block(0..2, range).unwrap();
    let refusal = rekern::affine(columns(1..3), columns(0..2).as_view(), 10.0, 0.0).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Overlap);
    rekern::affine(columns(2..4), columns(0..2).as_view(), 10.0, 0.5).unwrap();
    assert_eq!(data, [1.0, 2.0, 10.5, 20.5, 5.0, 6.0, 50.5, 60.5]);
}

#[test]
fn an_error_names_the_function_and_the_argument() {
    let mut y = [7.0_f64; 2];
    let error = rekern::gather_rows(
        ViewMut::column(&mut y),
        View::column(&[1.0, 2.0]),
        View::row(&[1_i64, 2]),
    );
    assert_eq!(
        error.unwrap_err().to_string(),
        "gather_rows: indices[1] is 2; expected at least 0 and less than 2"
    );
    assert_eq!(y, [7.0; 2]);
}

#[test]
fn no_columns_means_no_work_however_many_rows() {
    let y = ViewMut::<f32>::new(&mut [], usize::MAX, 0).unwrap();
    rekern::exp(y, y.as_view()).unwrap();
    rekern::softmax(y, y.as_view()).unwrap();
    rekern::col_sum(ViewMut::row(&mut []), 1.0, y.as_view(), 0.0).unwrap();
    assert_eq!(y.rows(), usize::MAX);
}
