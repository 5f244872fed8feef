//! The blocks of one function: control flow, calls and lanes.

use super::{Declarations, Prototype, Prototypes, Result, Section, Unsupported};
use cranelift_entity::SecondaryMap;
use kernlib_ir::{self as ir, BlockId, Body, Constant, Dominators, Edge, Inst, Terminator, Type, Value};
use rustc_hash::FxHashMap;
use spirv::{Op, OpenclStd100Op as Extended, Word};

/// What `OpVectorShuffle` takes for a lane of any value.
const ANY_LANE: Word = Word::MAX;

pub struct BodyWriter<'a, 'module> {
    pub body: &'a Body,
    pub declarations: &'a mut Declarations<'module>,
    /// What each pointer's SPIR-V type points to, unless that is bytes.
    pub pointees: SecondaryMap<Value, Option<Type>>,
    own: &'a Prototype,
    prototypes: &'a Prototypes,
    ids: SecondaryMap<Value, Word>,
    /// Vectors that are being filled lane by lane. One instruction builds each, once it is full or in use.
    unfinished: FxHashMap<Value, Vec<Word>>,
    /// The latest result of each operation, and its block.
    computed: FxHashMap<(Op, Type, Vec<Word>), (BlockId, Word)>,
    dominators: Dominators,
    blocks: SecondaryMap<BlockId, Written>,
    current: BlockId,
}

/// A block without its `OpPhi`s, which wait for the edges from later blocks.
#[derive(Clone, Default)]
struct Written {
    label: Word,
    code: Section,
    /// The label and the arguments of each edge that leads here.
    incoming: Vec<(Word, Vec<Word>)>,
}

impl<'a, 'module> BodyWriter<'a, 'module> {
    pub fn new(
        body: &'a Body,
        own: &'a Prototype,
        prototypes: &'a Prototypes,
        declarations: &'a mut Declarations<'module>,
    ) -> Self {
        Self {
            body,
            declarations,
            pointees: SecondaryMap::new(),
            own,
            prototypes,
            ids: SecondaryMap::new(),
            unfinished: FxHashMap::default(),
            computed: FxHashMap::default(),
            dominators: Dominators::new(body),
            blocks: SecondaryMap::new(),
            current: Body::ENTRY,
        }
    }

    /// The code of a function whose parameters have the ids `params`.
    pub fn write(mut self, params: &[Word]) -> Result<Section> {
        let blocks = &self.body.blocks;
        let order = self.body.reverse_postorder();
        for (index, &param) in blocks[Body::ENTRY].params.iter().enumerate() {
            self.ids[param] = params[index];
            self.pointees[param] = self.own.pointees[index];
        }
        let phis = |block: BlockId| if block == Body::ENTRY { &[][..] } else { &blocks[block].params };
        for &block in &order {
            self.blocks[block].label = self.declarations.new_id();
            for &param in phis(block) {
                self.ids[param] = self.declarations.new_id();
            }
        }
        for &block in &order {
            self.current = block;
            for inst in &blocks[block].insts {
                self.instruction(inst)?;
            }
            self.terminator(&blocks[block].terminator)?;
        }

        let mut all = Section::default();
        for block in order {
            let Written { label, code, incoming } = &self.blocks[block];
            all.push(Op::Label, &[*label]);
            for (index, &param) in phis(block).iter().enumerate() {
                let mut operands = vec![self.declarations.ty(self.ty(param))?, self.ids[param]];
                operands.extend(incoming.iter().flat_map(|(source, args)| [args[index], *source]));
                all.push(Op::Phi, &operands);
            }
            all.append(code);
        }
        Ok(all)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.body.values.ty(value)
    }

    /// Adds an instruction without a result.
    pub fn push(&mut self, op: Op, operands: &[Word]) {
        self.blocks[self.current].code.push(op, operands);
    }

    /// Adds an instruction whose result has the SPIR-V type `ty`.
    pub fn define(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.declarations.new_id();
        self.push(op, &[&[ty, id], operands].concat());
        id
    }

    /// The result, of type `ty`, of an instruction that depends on its operands alone. An equal one on every path to
    /// here serves instead.
    pub fn apply(&mut self, op: Op, ty: Type, operands: &[Word]) -> Result<Word> {
        let key = (op, ty, operands.to_vec());
        if let Some(&(block, id)) = self.computed.get(&key)
            && self.dominators.dominates(block, self.current)
        {
            return Ok(id);
        }
        let ty = self.declarations.ty(ty)?;
        let id = self.define(op, ty, operands);
        self.computed.insert(key, (self.current, id));
        Ok(id)
    }

    /// Adds an instruction of `OpenCL.std`.
    pub fn extended(&mut self, op: Extended, ty: Type, operands: &[Word]) -> Result<Word> {
        self.apply(Op::ExtInst, ty, &[&[Declarations::OPENCL_STD, op as Word], operands].concat())
    }

    /// The id of `value`. If it is a pointer, it points to `pointee`, or to bytes.
    pub fn pointing_to(&mut self, value: Value, pointee: Option<Type>) -> Result<Word> {
        let ir::ValueData { ty, constant } = self.body.values.0[value];
        let id = match (constant, self.unfinished.get(&value)) {
            (Some(constant), _) => self.declarations.constant(ty, constant)?,
            (None, Some(lanes)) => self.apply(Op::CompositeConstruct, ty, &lanes.clone())?,
            (None, None) => self.ids[value],
        };
        if self.pointees[value] == pointee {
            return Ok(id);
        }
        let has = self.declarations.pointing_to(ty, self.pointees[value])?;
        let wanted = self.declarations.pointing_to(ty, pointee)?;
        Ok(if has == wanted { id } else { self.define(Op::Bitcast, wanted, &[id]) })
    }

    pub fn operand(&mut self, value: Value) -> Result<Word> {
        self.pointing_to(value, None)
    }

    fn operands(&mut self, values: &[Value]) -> Result<Vec<Word>> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    fn instruction(&mut self, inst: &Inst) -> Result<()> {
        match inst.op {
            ir::Op::Call(callee) => return self.call(&self.prototypes[callee], inst),
            ir::Op::Store { align } => return self.store(inst, align),
            ir::Op::Barrier(scope) => return self.barrier(scope),
            ir::Op::Describe(_) => {}
            _ => match inst.results[..] {
                [result] => self.ids[result] = self.value(inst, self.ty(result))?,
                _ => return Err(Unsupported::new(&inst.op)),
            },
        }
        Ok(())
    }

    /// The only result of `inst`, of type `ty`.
    fn value(&mut self, inst: &Inst, ty: Type) -> Result<Word> {
        let args = &inst.args[..];
        match inst.op {
            ir::Op::Unary(op) => self.unary(op, args[0]),
            ir::Op::Binary(op) => self.binary(op, inst),
            ir::Op::Compare(comparison) => self.compare(comparison, args[0], args[1]),
            ir::Op::Cast(cast) => self.cast(cast, inst, ty),
            ir::Op::Fma => {
                let operands = self.operands(args)?;
                self.extended(Extended::fma, ty, &operands)
            }
            ir::Op::Select => {
                let mut operands = self.operands(args)?;
                if self.ty(args[0]).lanes() != ty.lanes() {
                    let spread = vec![operands[0]; ty.lanes().into()];
                    operands[0] = self.apply(Op::CompositeConstruct, truth_for(ty), &spread)?;
                }
                self.apply(Op::Select, ty, &operands)
            }
            ir::Op::ExtractLane => match (self.operand(args[0])?, self.constant_lane(args[0], args[1])) {
                (vector, Some(lane)) => self.apply(Op::CompositeExtract, ty, &[vector, lane]),
                (vector, None) => {
                    let lane = self.operand(args[1])?;
                    self.apply(Op::VectorExtractDynamic, ty, &[vector, lane])
                }
            },
            ir::Op::InsertLane => self.insert_lane(inst, ty),
            ir::Op::Shuffle(ref lanes) => {
                let mut operands = self.operands(args)?;
                operands.extend(lanes.iter().map(|lane| lane.unwrap_or(ANY_LANE)));
                self.apply(Op::VectorShuffle, ty, &operands)
            }
            ir::Op::Lookup(ref table) => self.look_up(table, args[0]),
            ir::Op::Offset(element) => self.offset(inst, element),
            ir::Op::Load { align } => self.load(inst, ty, align),
            ir::Op::Query(query) => self.query(query, ty),
            _ => Err(Unsupported::new(&inst.op)),
        }
    }

    /// The lane of `vector` that `index` names, if it is a constant and in range.
    fn constant_lane(&self, vector: Value, index: Value) -> Option<Word> {
        self.body.values.bits(index).filter(|&lane| lane < self.ty(vector).lanes().into()).map(|lane| lane as Word)
    }

    fn insert_lane(&mut self, inst: &Inst, ty: Type) -> Result<Word> {
        let (vector, scalar) = (inst.args[0], inst.args[1]);
        let undefined = self.declarations.constant(self.ty(scalar), Constant::Undefined)?;
        let lanes_so_far = match self.body.values.0[vector].constant {
            Some(Constant::Undefined | Constant::Poison) => Some(vec![undefined; ty.lanes().into()]),
            _ => self.unfinished.get(&vector).cloned(),
        };
        let (Some(mut lanes), Some(lane)) = (lanes_so_far, self.constant_lane(vector, inst.args[2])) else {
            let operands = self.operands(&inst.args)?;
            return self.apply(Op::VectorInsertDynamic, ty, &operands);
        };
        lanes[lane as usize] = self.operand(scalar)?;
        if lanes.contains(&undefined) {
            self.unfinished.insert(inst.results[0], lanes);
            return Ok(undefined);
        }
        self.apply(Op::CompositeConstruct, ty, &lanes)
    }

    fn call(&mut self, callee: &Prototype, inst: &Inst) -> Result<()> {
        let mut operands = vec![callee.id];
        for (&arg, &pointee) in inst.args.iter().zip(&callee.pointees) {
            operands.push(self.pointing_to(arg, pointee)?);
        }
        let packed = self.define(Op::FunctionCall, callee.result_type, &operands);
        for (member, &result) in (0..).zip(&inst.results) {
            self.ids[result] = match inst.results.len() {
                1 => packed,
                _ => self.apply(Op::CompositeExtract, self.ty(result), &[packed, member])?,
            };
        }
        Ok(())
    }

    fn terminator(&mut self, terminator: &Terminator) -> Result<()> {
        let (op, operands) = match terminator {
            Terminator::Jump(edge) => (Op::Branch, vec![self.follow(edge)?]),
            // An `OpPhi` could not tell apart two edges between the same blocks.
            Terminator::Branch { condition, edges: [yes, no], .. } if yes.target != no.target => {
                (Op::BranchConditional, vec![self.operand(*condition)?, self.follow(yes)?, self.follow(no)?])
            }
            Terminator::Return(results) => match self.operands(results)?[..] {
                [] => (Op::Return, vec![]),
                [only] => (Op::ReturnValue, vec![only]),
                ref all => (Op::ReturnValue, vec![self.define(Op::CompositeConstruct, self.own.result_type, all)]),
            },
            Terminator::Unreachable => (Op::Unreachable, vec![]),
            _ => return Err(Unsupported::new(terminator)),
        };
        self.push(op, &operands);
        Ok(())
    }

    /// Notes the arguments of `edge`, and gives the label that it leads to.
    fn follow(&mut self, edge: &Edge) -> Result<Word> {
        let incoming = (self.blocks[self.current].label, self.operands(&edge.args)?);
        self.blocks[edge.target].incoming.push(incoming);
        Ok(self.blocks[edge.target].label)
    }
}

/// A truth value for each lane of `ty`.
pub fn truth_for(ty: Type) -> Type {
    Type::of(ir::Scalar::BOOL, ty.lanes())
}
