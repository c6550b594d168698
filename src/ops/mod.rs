//! One function per operation: it checks the operands against each other, then picks the back end.

pub mod bitcode;
pub mod check;
pub mod elementwise;
pub mod gather;
pub mod gemm;
pub mod layers;
#[cfg(feature = "tnet")]
pub mod random;
pub mod reduce;
pub mod softmax;
pub mod transpose;

/// Calls `cpu::$module::$kernel` in the float type of `$lead`, with each operand as a typed grid.
macro_rules! on_host {
    ($lead:expr, $module:ident::$kernel:ident($($argument:expr),*)) => {{
        use $crate::cpu::grid::Lower;
        if $lead.dtype() == $crate::element::DType::F32 {
            $crate::cpu::$module::$kernel::<f32>($($argument.lower()),*)
        } else {
            $crate::cpu::$module::$kernel::<f64>($($argument.lower()),*)
        }
    }};
}

/// Calls `$module::$kernel` of the back end that holds `$lead`.
macro_rules! dispatch {
    ($lead:expr, $module:ident::$kernel:ident($($argument:expr),*)) => {
        match $lead.place() {
            $crate::Place::Host => $crate::ops::on_host!($lead, $module::$kernel($($argument),*)),
            $crate::Place::Cuda => Err($crate::ops::no_cuda($lead.name())),
        }
    };
}

pub(crate) use {dispatch, on_host};

#[cold]
pub fn no_cuda(name: &str) -> crate::Error {
    crate::error::error!(
        Unsupported,
        "{name} is on a CUDA device; expected host memory, as this build has no CUDA kernels"
    )
}
