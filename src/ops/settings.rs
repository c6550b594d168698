//! Every setting of a public function must be a number that its operands' type can hold.
//!
//! Both APIs show each argument of each function to [`check`], so no function can forget that.

use crate::base::element::DType;
use crate::base::error::{Result, require, shown};

/// What an argument is to the check.
#[derive(Clone, Copy)]
pub enum Role {
    Matrix(DType),
    Setting(f64),
    Other,
}

/// `Given(&argument).role()` finds an inherent method for a setting or a matrix, and else [`AnyOther`]'s.
pub struct Given<'a, A>(pub &'a A);

impl Given<'_, f64> {
    #[inline(always)]
    pub fn role(&self) -> Role {
        Role::Setting(*self.0)
    }
}

pub trait AnyOther {
    #[inline(always)]
    fn role(&self) -> Role {
        Role::Other
    }
}

impl<A> AnyOther for Given<'_, A> {}

/// The type is that of the first matrix of floats.
#[inline(always)]
pub fn check<const N: usize>(arguments: [(&str, Role); N]) -> Result<()> {
    let float = |&(_, role): &(&str, Role)| match role {
        Role::Matrix(dtype) if dtype.is_float() => Some(dtype),
        _ => None,
    };
    for (name, role) in arguments {
        if let (Role::Setting(value), Some(dtype)) = (role, arguments.iter().find_map(float)) {
            require!(
                dtype.holds(value),
                Argument,
                "{name} is {}; expected a number that {dtype} can hold",
                shown(value)
            );
        }
    }
    Ok(())
}
