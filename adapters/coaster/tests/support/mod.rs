//! Tensors for the tests.

use coaster::{IBackend, SharedTensor};
use rekern_coaster::Rekern;

pub fn tensor<T: Copy>(extents: &[usize], values: &[T]) -> SharedTensor<T> {
    let mut tensor = SharedTensor::new(&extents);
    tensor.write_only(Rekern::new().device()).unwrap().as_mut_slice().copy_from_slice(values);
    tensor
}

pub fn values<T: Copy>(tensor: &SharedTensor<T>) -> Vec<T> {
    tensor.read(Rekern::new().device()).unwrap().as_slice().to_vec()
}

/// Values between -1 and 1.
pub fn noise<T: rekern::Float>(extents: &[usize], seed: u64) -> SharedTensor<T> {
    let mut values = vec![T::default(); extents.iter().product()];
    rekern::uniform(rekern::ViewMut::row(&mut values), -1.0, 1.0, seed).unwrap();
    tensor(extents, &values)
}
