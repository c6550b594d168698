//! Trees as Paddle's `path_table` and `path_code`: a row of nodes and a row of bits for each class.

use super::check;
use crate::base::allocate;
use crate::base::error::{Result, error, require};
use crate::base::operand::{Operand, Output, Place};
use crate::base::tree::{Tree, check_classes};
use crate::cpu::grid::{Indices, IndicesMut};

const UNSET: u32 = u32::MAX;

fn check_tables(table: Operand, code: Operand) -> Result<()> {
    check::can_number(table, table.rows())?;
    check::alike([table, code])?;
    let place = table.place();
    require!(
        place == Place::Host,
        Unsupported,
        "path_table is on {place}; expected it on the host"
    );
    check::shape(code, table.rows(), table.cols())
}

pub fn from_paths(table: Operand, code: Operand) -> Result<Tree> {
    check_tables(table, code)?;
    let (classes, width) = (table.rows(), table.cols());
    check_classes("the height of path_table is", classes)?;
    let (table, code, nodes) = (Indices::from(table), Indices::from(code), classes - 1);
    let path_len = |class| (0..width).take_while(|&col| table.cell(class, col) >= 0).count();
    if let Some(class) = (0..classes).find(|&class| path_len(class) == 0) {
        return Err(error!(
            Argument,
            "class {class} has an empty path; expected at least the root"
        ));
    }
    // Every path has the root at one end. A vote keeps one bad row from shifting the blame.
    let ends = |class| [table.cell(class, 0), table.cell(class, path_len(class) - 1)];
    let votes = |end: usize| (0..classes).filter(|&class| ends(class)[end] == ends(0)[end]).count();
    let root_first = votes(0) > votes(1);
    let root = ends(0)[usize::from(!root_first)];

    let (mut children, mut has_parent) =
        (allocate::filled(nodes, [UNSET; 2])?, allocate::filled(nodes, false)?);
    for class in 0..classes {
        let (len, mut member) = (path_len(class), nodes + class);
        for col in (0..len).map(|step| if root_first { len - 1 - step } else { step }) {
            let (node, bit) = (table.cell(class, col), code.cell(class, col));
            require!(
                node < nodes as i64,
                Index,
                "class {class} passes node {node}; expected nodes below {nodes}"
            );
            require!(
                bit == 0 || bit == 1,
                Argument,
                "class {class} has code {bit} at node {node}; expected 0 or 1"
            );
            let child = &mut children[node as usize][bit as usize];
            if *child != member as u32 {
                require!(
                    *child == UNSET,
                    Argument,
                    "class {class} takes side {bit} of node {node}, which leads elsewhere; expected a tree"
                );
                require!(
                    member >= nodes
                        || member as i64 != root
                            && !std::mem::replace(&mut has_parent[member], true),
                    Argument,
                    "class {class} puts node {member} under node {node}, but it has another place; expected a tree"
                );
                *child = member as u32;
            }
            member = node as usize;
        }
        require!(
            member as i64 == root,
            Argument,
            "class {class} has its root at node {member}; expected node {root}"
        );
    }
    // With a place for every class among `classes - 1` nodes, no side can be left empty.
    Tree::linked(root as u32, children)
}

pub fn paths(table: Output, code: Output, tree: &Tree) -> Result<()> {
    check_tables(*table, *code)?;
    let width = table.cols().max(tree.depth());
    check::shape(*table, tree.classes(), width)?;
    check::apart(*table, [*code])?;
    let (table, code) = (IndicesMut::from(table), IndicesMut::from(code));
    for class in 0..tree.classes() {
        let steps = tree.path(class).map(|step| (step.node as i64, step.bit.into()));
        for (col, (node, bit)) in (0..width).zip(steps.chain(std::iter::repeat((-1, -1)))) {
            table.set_cell(class, col, node);
            code.set_cell(class, col, bit);
        }
    }
    Ok(())
}
