//! What every layer shares: errors, element types, operands, trees and settings.

pub mod allocate;
pub mod element;
pub mod environment;
pub mod error;
pub mod footprint;
pub mod lent;
mod message;
pub mod operand;
pub mod picked;
pub mod settings;
pub mod sparse;
pub mod text;
pub mod tree;
