//! The headers declare only names that are ours or an original's, so they fit into any program.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use xtask::{declarations, root, work_dir};

const PREFIXES: &[&str] = &[
    "rk_",
    "RK_",
    "REKERN_",
    "cudaF_",
    "cudaD_",
    "cudaFD_",
    "cudaDF_",
    "cuda_",
    "cublas_copy_kaldi_",
];

/// TNet's and Kaldi's types, and ml-rust-cuda's symbols.
const ORIGINALS: &str = "dim3 MatrixDim MatrixDim_ eq_mats add_mats mul_scalar_mat mul_mats
    transpose_mat dot_vecs p_norm_vec SUB_MATRIX_DIM SUB_VECTOR_LEN CuBlockMatrixData
    CuBlockMatrixData_ Int32Pair MatrixElement DenominatorGraphTransition";

fn foreign_names(header: &Path) -> BTreeSet<String> {
    let declared = ["c", "c++"].map(|language| declarations::read(header, language).unwrap());
    (declared.into_iter().flatten().map(|((name, _), _)| name))
        .filter(|name| !PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
        .filter(|name| !ORIGINALS.split_whitespace().any(|original| original == name))
        .collect()
}

#[test]
fn the_headers_declare_no_foreign_name() {
    let headers = declarations::headers_in(&root().join("include/rekern")).unwrap();
    assert!(headers.iter().any(|header| header.ends_with("rekern.h")));
    for header in headers {
        assert_eq!(foreign_names(&header), BTreeSet::new(), "in {}", header.display());
    }
}

#[test]
fn every_kind_of_foreign_name_is_found() {
    let header = work_dir("names").unwrap().join("leaky.h");
    let text = r#"#include <stdint.h>
        #define MACRO
        #define CALL(x) x
        typedef int32_t Alias;
        typedef struct Tag rk_opaque;
        struct rk_outer { struct Inner *field; enum { NESTED } kind; };
        union Union { int field; };
        enum Enum { ENUMERATOR, RK_FINE };
        extern int variable;
        static inline int helper(int parameter) { int local = parameter; return local; }
        #ifdef __cplusplus
        extern "C" { void function(void); }
        namespace space { class Scoped; }
        template <class T> class Template;
        #endif"#;
    fs::write(&header, text).unwrap();
    let expected = "MACRO CALL Alias Tag Inner NESTED Union Enum ENUMERATOR variable helper
        function space Template";
    assert_eq!(foreign_names(&header), expected.split_whitespace().map(String::from).collect());
}
