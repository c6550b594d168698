//! Trees: their numbering, which is a stored format, and their refusals.

use super::bitcode;
use super::prelude::*;
use crate::call::{Outcome, RkMatrix};

pub type Path = Vec<(usize, bool)>;

/// An `rk_tree`, and its paths as it reports them.
pub struct Tree {
    pub handle: *const u8,
    pub paths: Vec<Path>,
    pub depth: usize,
}

impl Drop for Tree {
    fn drop(&mut self) {
        crate::raw!(rk_tree_free(self.handle) -> ());
    }
}

/// Integers on the host, wherever the trial's operands are.
fn table(cells: &mut [i64], cols: usize) -> RkMatrix {
    let (data, rows) = (cells.as_mut_ptr().cast(), cells.len() / cols);
    RkMatrix { data, rows, cols, stride: cols, dtype: DType::I64 as u32, place: 0 }
}

fn from_paths<'t>(
    t: &'t Trial<'t>,
    handle: *mut *const u8,
    paths: &[Vec<(i64, i64)>],
) -> Outcome<'t> {
    let width = paths.iter().map(Vec::len).max().unwrap() + t.below(2);
    let cell = |at: usize| paths[at / width].get(at % width).copied().unwrap_or((-1, 7));
    let (mut nodes, mut bits): (Vec<_>, Vec<_>) = (0..paths.len() * width).map(cell).unzip();
    attempt!(t, rk_tree_from_paths(handle, table(&mut nodes, width), table(&mut bits, width)))
}

impl Tree {
    fn made(t: &Trial<'_>, make: impl FnOnce(*mut *const u8)) -> Self {
        let mut handle = std::ptr::null();
        make(&raw mut handle);
        let (classes, depth) = (
            crate::raw!(rk_tree_classes(handle) -> usize),
            crate::raw!(rk_tree_depth(handle) -> usize),
        );
        let [mut nodes, mut bits] = [(); 2].map(|()| vec![9; classes * (depth + 1)]);
        call!(t, rk_tree_paths(table(&mut nodes, depth + 1), table(&mut bits, depth + 1), handle));
        let path = |(nodes, bits): (&[i64], &[i64])| {
            let len = nodes.iter().position(|&node| node < 0).unwrap();
            assert!(nodes[len..].iter().chain(&bits[len..]).all(|&padding| padding == -1));
            (0..len).map(|step| (nodes[step] as usize, bits[step] == 1)).collect()
        };
        let paths: Vec<Path> =
            nodes.chunks(depth + 1).zip(bits.chunks(depth + 1)).map(path).collect();
        assert_eq!(paths.iter().map(Vec::len).max(), Some(depth));
        Self { handle, paths, depth }
    }

    pub fn balanced(t: &Trial<'_>, classes: usize) -> Self {
        Self::made(t, |tree| call!(t, rk_tree_balanced(tree, classes)))
    }

    pub fn huffman(t: &Trial<'_>, counts: &[u64]) -> Self {
        Self::made(t, |tree| call!(t, rk_tree_huffman(tree, counts.as_ptr(), counts.len())))
    }

    /// A random shape with shuffled node numbers. A `chain` has the depth `classes - 1`.
    pub fn custom(t: &Trial<'_>, classes: usize, chain: bool) -> Self {
        let mut paths = vec![Path::new(); classes];
        let mut subtrees: Vec<Vec<usize>> = (0..classes).map(|class| vec![class]).collect();
        let mut numbers: Vec<usize> = (0..classes - 1).collect();
        while subtrees.len() > 1 {
            let (node, flip) = (numbers.swap_remove(t.below(numbers.len())), t.below(2) == 1);
            let first = subtrees.swap_remove(if chain {
                subtrees.len() - 1
            } else {
                t.below(subtrees.len())
            });
            let second = subtrees.swap_remove(t.below(subtrees.len()));
            for (members, bit) in [(&first, flip), (&second, !flip)] {
                members.iter().for_each(|&class| paths[class].push((node, bit)));
            }
            subtrees.push([first, second].concat());
        }
        let mut given: Vec<Vec<_>> = paths
            .iter()
            .map(|path| path.iter().map(|&(node, bit)| (node as i64, bit.into())).collect())
            .collect();
        if t.below(2) == 0 {
            given.iter_mut().for_each(|path| path.reverse());
        }
        let tree = Self::made(t, |tree| from_paths(t, tree, &given).succeeds());
        assert_eq!(tree.paths, paths);
        tree
    }

    pub fn any(t: &Trial<'_>, classes: usize) -> Self {
        match t.below(4) {
            0 => Self::balanced(t, classes),
            1 => Self::huffman(
                t,
                &(1..=classes).map(|rank| (1000 / rank) as u64).collect::<Vec<_>>(),
            ),
            kind => Self::custom(t, classes, kind == 2 && classes < 100),
        }
    }
}

/// The documented rule, with a sort at every merge.
fn huffman_paths(counts: &[u64]) -> Vec<Path> {
    let mut paths = vec![Path::new(); counts.len()];
    let mut subtrees: Vec<_> =
        counts.iter().enumerate().map(|(class, &count)| (count, 0, class, vec![class])).collect();
    for merge in 0..counts.len() - 1 {
        subtrees.sort();
        let (a, b) = (subtrees.remove(0), subtrees.remove(0));
        for (members, bit) in [(&a.3, false), (&b.3, true)] {
            members.iter().for_each(|&class| paths[class].push((counts.len() - 2 - merge, bit)));
        }
        subtrees.push((a.0 + b.0, a.1.max(b.1) + 1, merge, [a.3, b.3].concat()));
    }
    paths
}

pub const CASES: &[Case] = &[
    Case::once("rk_tree_balanced has Paddle's numbering", |t| {
        for classes in [2, 3, 8, 9, 1000] {
            let paddle: Vec<_> = (0..classes).map(|class| bitcode::path(classes, class)).collect();
            assert_eq!(Tree::balanced(t, classes).paths, paddle);
        }
    }),
    Case::once("rk_tree_huffman keeps its stored numbering", |t| {
        let stored = [
            vec![(1, false), (0, true)],
            vec![(3, true), (2, true), (1, true), (0, true)],
            vec![(0, false)],
            vec![(3, false), (2, true), (1, true), (0, true)],
            vec![(2, false), (1, true), (0, true)],
        ];
        assert_eq!(Tree::huffman(t, &[3, 2, 5, 0, 2]).paths, stored);
        for _ in 0..200 {
            let spread = t.pick(&[1, 2, 5, 1000]);
            let counts: Vec<_> = (0..2 + t.below(40)).map(|_| t.below(spread) as u64).collect();
            assert_eq!(Tree::huffman(t, &counts).paths, huffman_paths(&counts), "{counts:?}");
        }
    }),
    Case::once("rk_tree_huffman with zero counts and great depth", |t| {
        assert_eq!(Tree::huffman(t, &[0; 1024]).depth, 10);
        let fibonacci: Vec<u64> = (0..88)
            .scan((1, 2), |pair, _| Some(std::mem::replace(pair, (pair.1, pair.0 + pair.1)).0))
            .collect();
        assert_eq!(Tree::huffman(t, &fibonacci).depth, 87);
    }),
    Case::once("rk_tree constructors refuse bad sizes", |t| {
        let mut handle = std::ptr::null::<u8>();
        let (tree, counts) = (&raw mut handle, [5, u64::MAX - 5, 1]);
        attempt!(t, rk_tree_balanced(tree, 1_usize))
            .is_refused(RK_ERROR_ARGUMENT, &["classes is 1"]);
        attempt!(t, rk_tree_huffman(tree, counts.as_ptr(), 1_usize))
            .is_refused(RK_ERROR_ARGUMENT, &["classes is 1"]);
        attempt!(t, rk_tree_huffman(tree, counts.as_ptr(), 3_usize))
            .is_refused(RK_ERROR_ARGUMENT, &["class 2"]);
        attempt!(t, rk_tree_huffman(tree, handle, 3_usize))
            .is_refused(RK_ERROR_ARGUMENT, &["counts is 0x0"]);
        attempt!(t, rk_tree_balanced(handle, 3_usize))
            .is_refused(RK_ERROR_ARGUMENT, &["tree is 0x0"]);
        from_paths(t, tree, &[vec![(0, 0)]]).is_refused(RK_ERROR_ARGUMENT, &["path_table is 1"]);
        assert!(handle.is_null());
        let (tree, mut cells) = (Tree::balanced(t, 3), [[0; 3]; 2]);
        let [nodes, bits] = cells.each_mut().map(|cells| table(cells, 1));
        attempt!(t, rk_tree_paths(nodes, bits, tree.handle))
            .is_refused(RK_ERROR_SHAPE, &["3 x 1; expected 3 x 2"]);
    }),
    Case::once("rk_tree_from_paths names the class at fault", |t| {
        let sound = [
            vec![(1, 0), (0, 0)],
            vec![(1, 1), (0, 0)],
            vec![(2, 0), (0, 1)],
            vec![(2, 1), (0, 1)],
        ];
        for (last, status, phrase) in [
            (vec![], RK_ERROR_ARGUMENT, "class 3 has an empty path"),
            (vec![(2, 0), (0, 1)], RK_ERROR_ARGUMENT, "class 3 takes side 0 of node 2"),
            (vec![(0, 1)], RK_ERROR_ARGUMENT, "class 3 takes side 1 of node 0"),
            (vec![(3, 1), (0, 1)], RK_ERROR_INDEX, "class 3 passes node 3"),
            (vec![(2, 2), (0, 1)], RK_ERROR_ARGUMENT, "class 3 has code 2"),
            (vec![(2, 1), (2, 1), (0, 1)], RK_ERROR_ARGUMENT, "class 3 "),
            (vec![(2, 1), (0, 1), (1, 0)], RK_ERROR_ARGUMENT, "class 3 "),
            (vec![(2, 1)], RK_ERROR_ARGUMENT, "class 3 "),
        ] {
            for root_first in [false, true] {
                let (mut paths, mut handle) = (sound.clone(), std::ptr::null());
                paths[3] = last.clone();
                paths.iter_mut().filter(|_| root_first).for_each(|path| path.reverse());
                from_paths(t, &raw mut handle, &paths).is_refused(status, &[phrase]);
                assert!(handle.is_null());
            }
        }
    }),
];
