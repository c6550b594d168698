//! The C boundary, one module for each ABI: translate the arguments, call `ops`, report.
//!
//! Doc comments on exported items become the headers' comments, so they are written for C.

#![allow(non_camel_case_types, non_snake_case)]

#[cfg(feature = "private-abi")]
mod blas;
mod boundary;
#[cfg(feature = "private-abi")]
mod kaldi;
#[cfg(feature = "mats")]
mod mats;
mod native;
#[cfg(feature = "tnet")]
mod tnet;
