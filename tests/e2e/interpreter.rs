//! Runs one invocation of a compute shader on 32-bit values, and traps on undefined behaviour.
//!
//! A real driver forgives all of it. This shares only the parser and its views with the product.

use std::collections::HashMap;

use reducer_passes::ir::views::{
    IdList, OpEntryPoint, OpExtInst, OpPhi, OpTypePointer, OpVariable, Operator, View,
};
use reducer_passes::ir::{Id, Instruction, Module, Position};
use reducer_passes::spirv::{GlslStd450Op, Op, StorageClass};

const MAX_STEPS: usize = 10_000;
const RUNTIME_LENGTH: usize = 64;

pub type Trap = &'static str;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Undefined,
    Word(u32),
    Parts(Vec<Value>),
    /// An object, and the path to a part of it.
    Pointer(usize, Vec<u32>),
}

impl Value {
    fn word(&self) -> Result<u32, Trap> {
        if let &Self::Word(word) = self { Ok(word) } else { Err("undefined value") }
    }

    fn part(&mut self, path: &[u32]) -> Result<&mut Self, Trap> {
        path.iter().try_fold(self, |whole, &index| match whole {
            Self::Parts(parts) => parts.get_mut(index as usize).ok_or("index out of range"),
            _ => Err("undefined value"),
        })
    }

    fn flattened(&self) -> Vec<Self> {
        match self {
            Self::Parts(parts) => parts.iter().flat_map(Self::flattened).collect(),
            other => vec![other.clone()],
        }
    }
}

struct Machine<'a> {
    module: &'a Module,
    values: HashMap<Id, Value>,
    objects: Vec<Value>,
    steps: usize,
}

/// Where a block goes when it ends.
enum Exit {
    Branch(Id),
    Return(Value),
}

/// What the buffers hold afterwards.
pub fn run(bytes: &[u8]) -> Result<Vec<Value>, Trap> {
    let module = &Module::parse(bytes).unwrap();
    let mut machine = Machine { module, values: HashMap::new(), objects: Vec::new(), steps: 0 };

    for global in module.instructions().take_while(|instruction| instruction.op != Op::Function) {
        if global.result_type().is_some() {
            machine.execute(global)?;
        }
    }
    let global_count = machine.objects.len();

    let main = module.every::<OpEntryPoint>().next().unwrap().function();
    machine.call(main, Vec::new())?;

    Ok(machine.objects[..global_count].iter().flat_map(Value::flattened).collect())
}

impl Machine<'_> {
    fn get(&self, id: Id) -> Value {
        self.values[&id].clone()
    }

    fn get_all(&self, ids: IdList<'_>) -> Vec<Value> {
        ids.iter().map(|id| self.get(id)).collect()
    }

    fn words(&self, ids: IdList<'_>) -> Result<Vec<u32>, Trap> {
        ids.iter().map(|id| self.get(id).word()).collect()
    }

    fn choose(&self, condition: Id, if_true: Id, if_false: Id) -> Result<Id, Trap> {
        Ok(if self.get(condition).word()? != 0 { if_true } else { if_false })
    }

    fn pointee(&mut self, pointer: Id) -> Result<&mut Value, Trap> {
        let Value::Pointer(object, path) = self.get(pointer) else { return Err("wild pointer") };
        self.objects[object].part(&path)
    }

    fn call(&mut self, function: Id, arguments: Vec<Value>) -> Result<Value, Trap> {
        let module = self.module;

        let mut next = module.position_of(function).unwrap() + 1;
        for argument in arguments {
            self.values.insert(module.at(next).id(), argument);
            next = next + 1;
        }

        let mut previous = Id::NONE;
        let mut block = module.at(next).id();
        loop {
            let body = self.enter(block, previous);
            match self.run_block(body)? {
                Exit::Return(value) => return Ok(value),
                Exit::Branch(target) => {
                    previous = block;
                    block = target;
                }
            }
        }
    }

    /// Sets all the phis of a block at once, and returns the position after them.
    fn enter(&mut self, block: Id, previous: Id) -> Position {
        let mut next = self.module.position_of(block).unwrap() + 1;
        let mut incoming = Vec::new();

        while let Some(phi) = OpPhi::of(self.module.at(next)) {
            let input = phi.inputs().find(|input| input.parent == previous).unwrap();
            incoming.push((phi.id(), self.get(input.value)));
            next = next + 1;
        }

        self.values.extend(incoming);
        next
    }

    fn run_block(&mut self, mut next: Position) -> Result<Exit, Trap> {
        loop {
            self.steps += 1;
            if self.steps > MAX_STEPS {
                return Err("endless loop");
            }

            let instruction = self.module.at(next);
            if let Some(exit) = self.exit_by(instruction)? {
                return Ok(exit);
            }
            self.execute(instruction)?;
            next = next + 1;
        }
    }

    /// `None` unless the instruction is a terminator.
    fn exit_by(&self, instruction: Instruction<'_>) -> Result<Option<Exit>, Trap> {
        let exit = match instruction.view() {
            View::OpBranch(branch) => Exit::Branch(branch.target()),
            View::OpBranchConditional(branch) => Exit::Branch(self.choose(
                branch.condition(),
                branch.true_label(),
                branch.false_label(),
            )?),
            View::OpSwitch(switch) => {
                let selector = self.get(switch.selector()).word()?;
                let case = switch.cases().find(|case| case.literal == [selector]);
                Exit::Branch(case.map_or(switch.default(), |case| case.label))
            }
            View::OpReturnValue(exit) => Exit::Return(self.get(exit.value())),
            _ if instruction.op == Op::Return => Exit::Return(Value::Undefined),
            _ if instruction.op == Op::Unreachable => return Err("reached OpUnreachable"),
            _ => return Ok(None),
        };
        Ok(Some(exit))
    }

    fn execute(&mut self, instruction: Instruction<'_>) -> Result<(), Trap> {
        match instruction.view() {
            View::OpLoopMerge(_) | View::OpSelectionMerge(_) => {}
            View::OpStore(store) => *self.pointee(store.pointer())? = self.get(store.object()),
            _ => {
                let result = self.evaluate(instruction)?;
                self.values.insert(instruction.id(), result);
            }
        }
        Ok(())
    }

    fn evaluate(&mut self, instruction: Instruction<'_>) -> Result<Value, Trap> {
        Ok(match instruction.view() {
            View::OpVariable(variable) => self.allocate(variable),
            View::OpLoad(load) => {
                let value = self.pointee(load.pointer())?.clone();
                if value.flattened().contains(&Value::Undefined) {
                    return Err("uninitialised read");
                }
                value
            }
            View::OpAccessChain(chain) => {
                let Value::Pointer(object, mut path) = self.get(chain.base()) else {
                    return Err("wild pointer");
                };
                path.extend(self.words(chain.indices())?);
                self.objects[object].part(&path)?;
                Value::Pointer(object, path)
            }
            View::OpFunctionCall(call) => {
                self.call(call.callee(), self.get_all(call.arguments()))?
            }
            View::OpConstant(constant) => Value::Word(constant.bits() as u32),
            View::OpComposite(composite) => Value::Parts(self.get_all(composite.constituents())),
            View::OpCompositeExtract(extract) => {
                self.get(extract.composite()).part(extract.indices())?.clone()
            }
            View::OpCompositeInsert(insert) => {
                let mut whole = self.get(insert.composite());
                *whole.part(insert.indices())? = self.get(insert.object());
                whole
            }
            View::OpCopyObject(copy) => self.get(copy.operand()),
            View::OpSelect(select) => {
                self.get(self.choose(select.condition(), select.if_true(), select.if_false())?)
            }
            View::OpExtInst(extended) => Value::Word(self.extended(extended)?),
            _ => self.evaluate_by_opcode(instruction)?,
        })
    }

    fn evaluate_by_opcode(&self, instruction: Instruction<'_>) -> Result<Value, Trap> {
        Ok(match (instruction.op, Operator::of(instruction)) {
            (Op::Undef, _) => Value::Undefined,
            (Op::ConstantTrue, _) => Value::Word(1),
            (Op::ConstantFalse | Op::ConstantNull, _) => {
                self.filled(instruction.type_id(), &mut || Value::Word(0))
            }
            (Op::Bitcast, Some(cast)) => self.get(cast.left()),
            (op, Some(operator)) => Value::Word(compute(op, &self.words(operator.arguments())?)?),
            (op, None) => panic!("the interpreter lacks Op{op:?}"),
        })
    }

    fn extended(&self, extended: OpExtInst<'_>) -> Result<u32, Trap> {
        let words = self.words(extended.arguments())?;
        let signed: Vec<i32> = words.into_iter().map(u32::cast_signed).collect();

        let result = match (self.module.glsl_op(*extended), &signed[..]) {
            (Some(GlslStd450Op::SMin), &[left, right]) => left.min(right),
            (Some(GlslStd450Op::SMax), &[left, right]) => left.max(right),
            (Some(GlslStd450Op::SClamp), &[value, low, high]) => value.max(low).min(high),
            (op, _) => panic!("the interpreter lacks {op:?}"),
        };
        Ok(result as u32)
    }

    fn allocate(&mut self, variable: OpVariable<'_>) -> Value {
        let pointer_type = self.module.defined_by::<OpTypePointer>(variable.type_id()).unwrap();
        let mut data = (0..).map(|index| Value::Word((index * 7 + 3) % 23));

        let contents = match (variable.initializer(), variable.storage_class()) {
            (Some(initializer), _) => self.get(initializer),
            (None, Some(StorageClass::Uniform)) => {
                self.filled(pointer_type.pointee(), &mut || data.next().unwrap())
            }
            (None, _) => self.filled(pointer_type.pointee(), &mut || Value::Undefined),
        };

        self.objects.push(contents);
        Value::Pointer(self.objects.len() - 1, Vec::new())
    }

    /// A value of this type, whose scalars come from `scalar`.
    fn filled(&self, of_type: Id, scalar: &mut impl FnMut() -> Value) -> Value {
        let part_types = match self.module.definition(of_type).unwrap().view() {
            View::OpTypeStruct(structure) => structure.members().iter().collect(),
            View::OpTypeVector(vector) => vec![vector.component_type(); vector.count() as usize],
            View::OpTypeArray(array) => {
                let length = self.get(array.length()).word().unwrap();
                vec![array.element_type(); length as usize]
            }
            View::OpTypeRuntimeArray(array) => vec![array.element_type(); RUNTIME_LENGTH],
            _ => return scalar(),
        };

        Value::Parts(part_types.into_iter().map(|part| self.filled(part, scalar)).collect())
    }
}

fn compute(op: Op, words: &[u32]) -> Result<u32, Trap> {
    const BY_ZERO: Trap = "division by zero";
    const TOO_WIDE: Trap = "oversized shift";

    let left = words[0];
    let right = words.get(1).copied().unwrap_or(0);
    let signed_left = left as i32;
    let signed_right = right as i32;

    Ok(match op {
        Op::IAdd => left.wrapping_add(right),
        Op::ISub => left.wrapping_sub(right),
        Op::IMul => left.wrapping_mul(right),
        Op::SNegate => left.wrapping_neg(),
        Op::UDiv => left.checked_div(right).ok_or(BY_ZERO)?,
        Op::UMod => left.checked_rem(right).ok_or(BY_ZERO)?,
        Op::SDiv => signed_left.checked_div(signed_right).ok_or(BY_ZERO)? as u32,
        Op::SMod => signed_left.checked_rem_euclid(signed_right).ok_or(BY_ZERO)? as u32,
        Op::ShiftLeftLogical => left.checked_shl(right).ok_or(TOO_WIDE)?,
        Op::ShiftRightLogical => left.checked_shr(right).ok_or(TOO_WIDE)?,
        Op::ShiftRightArithmetic => signed_left.checked_shr(right).ok_or(TOO_WIDE)? as u32,
        Op::BitwiseAnd | Op::LogicalAnd => left & right,
        Op::BitwiseOr | Op::LogicalOr => left | right,
        Op::BitwiseXor => left ^ right,
        Op::LogicalNot => left ^ 1,
        Op::IEqual => (left == right).into(),
        Op::INotEqual => (left != right).into(),
        Op::ULessThan => (left < right).into(),
        Op::SLessThan => (signed_left < signed_right).into(),
        Op::SLessThanEqual => (signed_left <= signed_right).into(),
        Op::SGreaterThan => (signed_left > signed_right).into(),
        Op::SGreaterThanEqual => (signed_left >= signed_right).into(),
        Op::FMul => (f32::from_bits(left) * f32::from_bits(right)).to_bits(),
        Op::ConvertFToS => f32::from_bits(left) as i32 as u32,
        _ => panic!("the interpreter lacks Op{op:?}"),
    })
}
