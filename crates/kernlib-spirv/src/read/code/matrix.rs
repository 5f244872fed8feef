//! Products and transposes of matrices. A matrix is an array of columns.

use super::{Code, Operand};
use crate::read::binary::Instruction;
use crate::read::error::{Result, ensure};
use kernlib_ir::{Binary, Build, Type};
use spirv::Op;

const MOST_COLUMNS: u64 = 16;

impl Code<'_, '_> {
    pub(super) fn matrix(&mut self, inst: &Instruction) -> Result<Operand> {
        let ty = self.reader.ty(inst.result_type)?;
        let members = if inst.opcode() == Op::Transpose {
            let [matrix] = self.operands(inst)?;
            self.rows(matrix)?
        } else {
            let [x, y] = self.operands(inst)?;
            match inst.opcode() {
                Op::MatrixTimesScalar => self.columns(x)?.into_iter().map(|column| self.scale(column, y)).collect(),
                Op::OuterProduct => self.lanes(y).into_iter().map(|lane| self.scale(x, lane)).collect(),
                Op::MatrixTimesVector => return self.columns(x).and_then(|columns| self.combine(&columns, y)),
                Op::VectorTimesMatrix => return self.rows(y).and_then(|rows| self.combine(&rows, x)),
                _ => {
                    let left = self.columns(x)?;
                    self.columns(y)?.into_iter().map(|column| self.combine(&left, column)).collect::<Result<_>>()?
                }
            }
        };
        ensure(members.len() as u64 == self.reader.module.member_count(ty), "its type has another number of columns")?;
        Ok(self.assemble(ty, &members))
    }

    fn columns(&mut self, matrix: Operand) -> Result<Vec<Operand>> {
        let (column, count) = (self.reader.module.element(matrix.ty), self.reader.module.member_count(matrix.ty));
        ensure(
            matches!(column, Some(Type::Vector(..))) && (2..=MOST_COLUMNS).contains(&count),
            "an operand is not a matrix",
        )?;
        (0..count as u32).map(|index| self.extract(matrix, &[index])).collect()
    }

    fn rows(&mut self, matrix: Operand) -> Result<Vec<Operand>> {
        let columns = self.columns(matrix)?;
        let ty = columns[0].ty.scalar().map_or(columns[0].ty, |lane| Type::Vector(lane, columns.len() as u16));
        let row = |index| {
            let lanes: Vec<_> = columns.iter().map(|&column| self.lane(column, index)).collect();
            self.assemble(ty, &lanes)
        };
        Ok((0..columns[0].ty.lanes().into()).map(row).collect())
    }

    /// The sum of `vectors`, each times its lane of `weights`.
    fn combine(&mut self, vectors: &[Operand], weights: Operand) -> Result<Operand> {
        ensure(vectors.len() == weights.ty.lanes().into(), "the sizes of its operands do not agree")?;
        let terms: Vec<_> =
            vectors.iter().zip(self.lanes(weights)).map(|(&vector, weight)| self.scale(vector, weight)).collect();
        Ok(terms[1..].iter().fold(terms[0], |sum, &term| self.binary(Binary::FAdd, sum, term)))
    }
}
