//! The block of one function: its values, its control flow, and its names and notes.

use super::constants::Constants;
use super::edges::Edges;
use super::instruction::{self, INSERT_FIELD};
use super::metadata::{self, RARE_BRANCH};
use super::stream::Field::{Chunks, Fixed};
use super::stream::{Abbreviation, BlockKind, Record, Stream, characters};
use super::{Fault, IndexSet, Tables, codes};
use cranelift_entity::{EntityRef, SecondaryMap};
use kernlib_ir::{Attachments, Block, Body, Constant, Function, Op, Terminator, Value};
use std::borrow::Cow;

pub const COUNT_BLOCKS: u32 = 1;
pub const RETURN: u32 = 10;
pub const BRANCH: u32 = 11;
pub const SWITCH: u32 = 12;
pub const UNREACHABLE: u32 = 15;
pub const PHI: u32 = 16;

pub const VALUE_NAME: u32 = 1;
pub const BLOCK_NAME: u32 = 2;
pub const BODY_POSITION: u32 = 3;
/// In a function this block names values; in the module it is the index of bodies.
pub const NAME_BLOCK: BlockKind = BlockKind {
    id: 14,
    abbreviations: &[
        Abbreviation { code: VALUE_NAME, fields: &[Chunks(8)], rest: Some(Fixed(8)) },
        Abbreviation { code: BLOCK_NAME, fields: &[Chunks(8)], rest: Some(Fixed(8)) },
        Abbreviation { code: BODY_POSITION, fields: &[Chunks(8), Chunks(11)], rest: None },
    ],
    shared: true,
};

pub const ATTACHMENTS: u32 = 11;
pub const ATTACHMENT_BLOCK: BlockKind = BlockKind::plain(16);

/// Writes one function.
pub(super) struct FunctionWriter<'a, 'm> {
    pub tables: &'a mut Tables<'m>,
    pub body: &'m Body,
    pub constants: Constants<'m>,
    /// The values that are described to a debugger. Each is a note of this function.
    pub described: IndexSet<Value>,
    stream: &'a mut Stream,
    function: &'m Function,
    ids: SecondaryMap<Value, Option<u32>>,
    /// The id of the next value that an instruction defines. Operands count back from it.
    next_id: u64,
    instructions: u64,
    /// The operands of the record being built.
    operands: Vec<u64>,
    attachments: Vec<Record>,
}

impl<'a, 'm> FunctionWriter<'a, 'm> {
    pub fn write(
        tables: &'a mut Tables<'m>,
        stream: &'a mut Stream,
        function: &'m Function,
        body: &'m Body,
    ) -> Result<(), Fault> {
        let constants = Constants::new(
            tables.module,
            tables.functions,
            tables.first_local_id + function.signature.params.len() as u64,
        );
        let ids = SecondaryMap::with_capacity(body.values.0.len());
        let (described, operands, attachments) = Default::default();
        Self {
            tables,
            body,
            constants,
            described,
            stream,
            function,
            ids,
            next_id: 0,
            instructions: 0,
            operands,
            attachments,
        }
        .run()
    }

    fn run(mut self) -> Result<(), Fault> {
        let body = self.body;
        self.number_constants()?;
        self.number_variables();
        let edges = Edges::new(body);

        let open = self.stream.enter(&instruction::BLOCK);
        self.stream.record(COUNT_BLOCKS, &[(body.blocks.len() + edges.detours.len()) as u64]);
        self.constants.write(self.stream);
        self.described_values()?;
        if !self.function.metadata.is_empty() {
            self.attachments.push(Record::new(ATTACHMENTS, self.tables.metadata.attached(&self.function.metadata)));
        }
        for (id, block) in &body.blocks {
            if id != Body::ENTRY {
                self.phis(block, &edges.incoming[id])?;
            }
            block.insts.iter().try_for_each(|inst| self.instruction(inst))?;
            self.terminator(block, &edges.targets[id])?;
        }
        edges.detours.iter().for_each(|&target| self.stream.record(BRANCH, &[target]));
        self.names();
        self.stream.block(&ATTACHMENT_BLOCK, self.attachments);
        self.stream.leave(open);
        Ok(())
    }

    /// Adds every constant that the code will ask for, as their ids come before those of instructions.
    fn number_constants(&mut self) -> Result<(), Fault> {
        for block in self.body.blocks.values() {
            for inst in &block.insts {
                self.number_constants_among(&inst.args)?;
                match &inst.op {
                    Op::Shuffle(lanes) => _ = self.constants.shuffle_mask(&mut self.tables.types, lanes)?,
                    &Op::Call(callee) => _ = self.constants.function(&mut self.tables.types, callee),
                    Op::Describe(_) => self.described.extend(&inst.args),
                    _ => {}
                }
            }
            block.terminator.edges().iter().try_for_each(|edge| self.number_constants_among(&edge.args))?;
            match &block.terminator {
                &Terminator::Branch { condition, .. } => self.number_constants_among(&[condition])?,
                Terminator::Switch { selector, cases, .. } => {
                    self.number_constants_among(&[*selector])?;
                    cases.iter().try_for_each(|&case| self.case(*selector, case).map(drop))?;
                }
                Terminator::Return(results) => {
                    self.number_constants_among(results)?;
                    if results.len() > 1 {
                        self.empty_results();
                    }
                }
                Terminator::Jump(_) | Terminator::Unreachable => {}
            }
        }
        Ok(())
    }

    fn number_constants_among(&mut self, values: &[Value]) -> Result<(), Fault> {
        for &value in values {
            let data = self.body.values.0[value];
            if let (Some(constant), None) = (data.constant, self.ids[value]) {
                self.ids[value] = Some(self.constants.id(&mut self.tables.types, data.ty, constant)? as u32);
            }
        }
        Ok(())
    }

    fn number_variables(&mut self) {
        let (mut next_param, mut next) = (self.tables.first_local_id as u32, self.constants.end() as u32);
        let mut define = |values: &[Value], next: &mut u32| {
            for &value in values {
                self.ids[value] = Some(*next);
                *next += 1;
            }
        };
        for (id, block) in &self.body.blocks {
            define(&block.params, if id == Body::ENTRY { &mut next_param } else { &mut next });
            for inst in &block.insts {
                next += u32::from(instruction::yields_struct(inst));
                define(&inst.results, &mut next);
            }
            if let Terminator::Return(results) = &block.terminator
                && results.len() > 1
            {
                next += results.len() as u32;
            }
        }
        self.next_id = self.constants.end();
    }

    fn described_values(&mut self) -> Result<(), Fault> {
        let described = self.described.clone();
        let record = |value| Ok(Record::new(metadata::VALUE, [self.type_of(value), self.id(value)?]));
        let records: Vec<_> = described.into_iter().map(record).collect::<Result<_, _>>()?;
        self.stream.block(&metadata::BLOCK, records);
        Ok(())
    }

    fn case(&mut self, selector: Value, case: u64) -> Result<u64, Fault> {
        self.constants.id(&mut self.tables.types, self.body.values.ty(selector), Constant::Bits(case))
    }

    /// The struct that several results are put into.
    fn empty_results(&mut self) -> u64 {
        self.constants.poison(self.tables.types.results(&self.function.signature.results))
    }

    fn phis(&mut self, block: &Block, incoming: &[(u64, &[Value])]) -> Result<(), Fault> {
        for (index, &param) in block.params.iter().enumerate() {
            self.push_type_of(param);
            let mut incoming = Cow::Borrowed(incoming);
            if let Some(order) = self.body.names.predecessors.get(&param) {
                let order: IndexSet<u64> = order.iter().map(|block| block.index() as u64).collect();
                incoming.to_mut().sort_by_key(|(source, _)| order.get_index_of(source));
            }
            for &(source, args) in incoming.iter() {
                let distance = self.next_id as i64 - self.id(args[index])? as i64;
                self.push([codes::signed(distance), source]);
            }
            self.emit(PHI, true);
        }
        Ok(())
    }

    fn terminator(&mut self, block: &Block, targets: &[u64]) -> Result<(), Fault> {
        let code = match &block.terminator {
            Terminator::Jump(_) => {
                self.push([targets[0]]);
                BRANCH
            }
            &Terminator::Branch { condition, .. } => {
                self.push([targets[0], targets[1]]);
                self.push_value(condition)?;
                BRANCH
            }
            Terminator::Switch { selector, cases, .. } => {
                self.push_type_of(*selector);
                self.push_value(*selector)?;
                self.push([targets[cases.len()]]);
                for (&case, &target) in cases.iter().zip(targets) {
                    let case = self.case(*selector, case)?;
                    self.push([case, target]);
                }
                SWITCH
            }
            Terminator::Return(results) => {
                self.push_results(results)?;
                RETURN
            }
            Terminator::Unreachable => UNREACHABLE,
        };
        self.emit(code, false);
        if let Terminator::Branch { rare: true, .. } = block.terminator {
            self.attach(&RARE_BRANCH);
        }
        self.attach(&block.metadata);
        Ok(())
    }

    fn push_results(&mut self, results: &[Value]) -> Result<(), Fault> {
        if results.len() < 2 {
            return self.push_typed_values(results);
        }
        let mut packed = self.empty_results();
        for (index, &result) in (0..).zip(results) {
            self.push_id(packed);
            self.push_typed_values(&[result])?;
            self.push([index]);
            packed = self.emit(INSERT_FIELD, true);
        }
        self.push_id(packed);
        Ok(())
    }

    fn names(&mut self) {
        let named = |code, id, name| Record::new(code, [id].into_iter().chain(characters(name)));
        let names = &self.body.names;
        let variables = names.values.iter().filter(|(value, _)| self.body.values.0[*value].constant.is_none());
        let values = variables.filter_map(|(value, name)| Some(named(VALUE_NAME, self.ids[*value]?.into(), name)));
        let blocks = names.blocks.iter().map(|(block, name)| named(BLOCK_NAME, block.index() as u64, name));
        self.stream.block(&NAME_BLOCK, blocks.chain(values));
    }

    /// The id of `value` among all values.
    pub fn id(&self, value: Value) -> Result<u64, Fault> {
        self.ids[value].map(u64::from).ok_or(Fault::Undefined(value))
    }

    pub fn type_of(&mut self, value: Value) -> u64 {
        self.tables.types.id(self.body.values.ty(value))
    }

    pub fn push(&mut self, operands: impl IntoIterator<Item = u64>) {
        self.operands.extend(operands);
    }

    pub fn push_type_of(&mut self, value: Value) {
        let ty = self.type_of(value);
        self.push([ty]);
    }

    /// Adds the value with this id. The distance to a later one wraps in 32 bits.
    pub fn push_id(&mut self, id: u64) {
        self.push([(self.next_id as u32).wrapping_sub(id as u32).into()]);
    }

    /// Adds a value whose type the reader can infer.
    pub fn push_value(&mut self, value: Value) -> Result<(), Fault> {
        self.push_id(self.id(value)?);
        Ok(())
    }

    /// Adds values, each with its type if the reader has not met it yet.
    pub fn push_typed_values(&mut self, values: &[Value]) -> Result<(), Fault> {
        for &value in values {
            self.push_value(value)?;
            if self.id(value)? >= self.next_id {
                self.push_type_of(value);
            }
        }
        Ok(())
    }

    /// Writes an instruction with the operands so far, and gives the id of its value, if it `defines` one.
    pub fn emit(&mut self, code: u32, defines: bool) -> u64 {
        self.stream.record(code, &self.operands);
        self.operands.clear();
        self.instructions += 1;
        self.next_id += u64::from(defines);
        self.next_id - 1
    }

    /// Puts notes on the last instruction.
    pub fn attach(&mut self, attachments: &Attachments) {
        if !attachments.is_empty() {
            let operands = [self.instructions - 1].into_iter().chain(self.tables.metadata.attached(attachments));
            self.attachments.push(Record::new(ATTACHMENTS, operands));
        }
    }
}
