//! One function per operation: it checks the operands against each other, then picks the back end.

pub mod bitcode;
pub mod check;
pub mod elementwise;
pub mod gather;
pub mod gemm;
pub mod hsigmoid;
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
            #[cfg(feature = "cuda")]
            $crate::Place::Cuda => $crate::cuda::$module::$kernel($($argument),*),
            #[cfg(not(feature = "cuda"))]
            $crate::Place::Cuda => Err($crate::ops::no_cuda($lead.name())),
        }
    };
}

/// As `dispatch!`, for an operation that has no CUDA kernel.
macro_rules! host_only {
    ($lead:expr, $module:ident::$kernel:ident($($argument:expr),*)) => {
        match $lead.place() {
            $crate::Place::Host => $crate::ops::on_host!($lead, $module::$kernel($($argument),*)),
            $crate::Place::Cuda => Err($crate::error::error!(
                Unsupported,
                "{} is on a CUDA device; expected host memory, as this operation has no CUDA kernel",
                $lead.name()
            )),
        }
    };
}

pub(crate) use {dispatch, host_only, on_host};

/// Waits for the work that is queued where `x` lies.
#[cfg(any(feature = "cuda", feature = "capi"))]
pub fn synchronize(x: crate::operand::Operand) -> crate::Result<()> {
    match x.place() {
        crate::Place::Host => Ok(()),
        crate::Place::Cuda => crate::cuda::device::synchronize(x),
    }
}

#[cold]
pub fn no_cuda(name: &str) -> crate::Error {
    crate::error::error!(
        Unsupported,
        "{name} is on a CUDA device; expected host memory, as this build has no CUDA kernels"
    )
}
