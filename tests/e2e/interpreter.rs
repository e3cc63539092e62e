//! Runs one invocation of a compute shader on 32-bit values, and traps on undefined behaviour.
//!
//! A real driver forgives all of it. This shares only the parser with the product.

use std::collections::HashMap;

use reducer_passes::ir::{Id, Instruction, Module};
use reducer_passes::spirv::{Op, StorageClass};

const MOST_STEPS: usize = 10_000;
const RUNTIME_LENGTH: u64 = 64;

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

/// What the buffers hold afterwards.
pub fn run(bytes: &[u8]) -> Result<Vec<Value>, Trap> {
    let module = &Module::parse(bytes).unwrap();
    let mut machine = Machine { module, values: HashMap::new(), objects: Vec::new(), steps: 0 };
    for global in module.instructions().take_while(|i| i.op != Op::Function) {
        if global.result_type().is_some() {
            machine.execute(global)?;
        }
    }
    let globals = machine.objects.len();
    machine.call(module.all(Op::EntryPoint).next().unwrap().word(2), Vec::new())?;
    Ok(machine.objects[..globals].iter().flat_map(Value::flattened).collect())
}

impl Machine<'_> {
    fn get(&self, id: Id) -> Value {
        self.values[&id].clone()
    }

    fn filled(&self, of_type: Id, leaf: &mut impl FnMut() -> Value) -> Value {
        let declaration = self.module.definition(of_type).unwrap();
        let repeated = |count| vec![declaration.word(2); count as usize];
        let parts = match declaration.op {
            Op::TypeStruct => declaration.words_from(2).to_vec(),
            Op::TypeVector => repeated(declaration.word(3).into()),
            Op::TypeArray => repeated(self.get(declaration.word(3)).word().unwrap().into()),
            Op::TypeRuntimeArray => repeated(RUNTIME_LENGTH),
            _ => return leaf(),
        };
        Value::Parts(parts.into_iter().map(|part| self.filled(part, leaf)).collect())
    }

    fn pointee(&mut self, pointer: Id) -> Result<&mut Value, Trap> {
        let Value::Pointer(object, path) = self.get(pointer) else { return Err("wild pointer") };
        self.objects[object].part(&path)
    }

    fn call(&mut self, function: Id, arguments: Vec<Value>) -> Result<Value, Trap> {
        let module = self.module;
        let (mut at, mut arguments) =
            (module.position_of(function).unwrap(), arguments.into_iter());
        let (mut block, mut phis) = (0, HashMap::new());
        loop {
            at += 1;
            self.steps += 1;
            let i = module.at(at);
            let target = match i.op {
                _ if self.steps > MOST_STEPS => return Err("endless loop"),
                Op::Unreachable => return Err("reached OpUnreachable"),
                Op::Return => return Ok(Value::Undefined),
                Op::ReturnValue => return Ok(self.get(i.word(1))),
                Op::Branch => i.word(1),
                Op::BranchConditional => {
                    i.word(if self.get(i.word(1)).word()? != 0 { 2 } else { 3 })
                }
                Op::Switch => {
                    let selector = self.get(i.word(1)).word()?;
                    let case = i.words_from(3).chunks(2).find(|case| case[0] == selector);
                    case.map_or(i.word(2), |case| case[1])
                }
                op => {
                    match op {
                        Op::Label => block = i.word(1),
                        Op::Phi => {
                            _ = self.values.insert(i.word(2), phis.remove(&i.word(2)).unwrap())
                        }
                        Op::FunctionParameter => {
                            _ = self.values.insert(i.word(2), arguments.next().unwrap())
                        }
                        Op::LoopMerge | Op::SelectionMerge => {}
                        _ => self.execute(i)?,
                    }
                    continue;
                }
            };
            at = module.position_of(target).unwrap() - 1;
            for phi in
                module.range(at + 2..module.instruction_count()).take_while(|i| i.op == Op::Phi)
            {
                let (value, _) = phi.phi_inputs().find(|&(_, from)| from == block).unwrap();
                phis.insert(phi.word(2), self.get(value));
            }
        }
    }

    fn execute(&mut self, i: Instruction<'_>) -> Result<(), Trap> {
        let all = |machine: &Self, first| {
            i.words_from(first).iter().map(|&id| machine.get(id)).collect::<Vec<_>>()
        };
        let result = match i.op {
            Op::Store => {
                let value = self.get(i.word(2));
                *self.pointee(i.word(1))? = value;
                return Ok(());
            }
            Op::Load => {
                let value = self.pointee(i.word(3))?.clone();
                if value.flattened().contains(&Value::Undefined) {
                    return Err("uninitialised read");
                }
                value
            }
            Op::Variable => self.allocate(i),
            Op::AccessChain => {
                let Value::Pointer(object, mut path) = self.get(i.word(3)) else {
                    return Err("wild pointer");
                };
                path.extend(all(self, 4).iter().map(Value::word).collect::<Result<Vec<_>, _>>()?);
                self.objects[object].part(&path)?;
                Value::Pointer(object, path)
            }
            Op::FunctionCall => self.call(i.word(3), all(self, 4))?,
            Op::Undef => Value::Undefined,
            Op::Constant => Value::Word(i.word(3)),
            Op::ConstantTrue => Value::Word(1),
            Op::ConstantFalse | Op::ConstantNull => self.filled(i.word(1), &mut || Value::Word(0)),
            Op::ConstantComposite | Op::CompositeConstruct => Value::Parts(all(self, 3)),
            Op::CompositeExtract => self.get(i.word(3)).part(i.words_from(4))?.clone(),
            Op::CompositeInsert => {
                let mut whole = self.get(i.word(4));
                *whole.part(i.words_from(5))? = self.get(i.word(3));
                whole
            }
            Op::CopyObject | Op::Bitcast => self.get(i.word(3)),
            Op::Select => self.get(i.word(if self.get(i.word(3)).word()? != 0 { 4 } else { 5 })),
            op => {
                let operands = all(self, if op == Op::ExtInst { 5 } else { 3 });
                let words = operands.iter().map(Value::word).collect::<Result<Vec<_>, _>>()?;
                Value::Word(compute(i, &words)?)
            }
        };
        self.values.insert(i.word(2), result);
        Ok(())
    }

    fn allocate(&mut self, variable: Instruction<'_>) -> Value {
        let held = self.module.definition(variable.word(1)).unwrap().word(3);
        let is_buffer = variable.word(3) == StorageClass::Uniform as u32;
        let mut words = (0..).map(|index| Value::Word((index * 7 + 3) % 23));
        let mut leaf = || words.next().filter(|_| is_buffer).unwrap_or(Value::Undefined);
        let initial = variable.words.get(4).map(|&id| self.get(id));
        self.objects.push(initial.unwrap_or_else(|| self.filled(held, &mut leaf)));
        Value::Pointer(self.objects.len() - 1, Vec::new())
    }
}

fn compute(i: Instruction<'_>, words: &[u32]) -> Result<u32, Trap> {
    let [a, b, c] = [0, 1, 2].map(|index| words.get(index).copied().unwrap_or(0));
    let (x, y, zero, wide) = (a as i32, b as i32, "division by zero", "oversized shift");
    Ok(match i.op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::SNegate => a.wrapping_neg(),
        Op::UDiv => a.checked_div(b).ok_or(zero)?,
        Op::UMod => a.checked_rem(b).ok_or(zero)?,
        Op::SDiv => x.checked_div(y).ok_or(zero)? as u32,
        Op::SMod => x.checked_rem_euclid(y).ok_or(zero)? as u32,
        Op::ShiftLeftLogical => a.checked_shl(b).ok_or(wide)?,
        Op::ShiftRightLogical => a.checked_shr(b).ok_or(wide)?,
        Op::ShiftRightArithmetic => x.checked_shr(b).ok_or(wide)? as u32,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::LogicalNot => a ^ 1,
        Op::IEqual => (a == b).into(),
        Op::INotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::SLessThan => (x < y).into(),
        Op::SLessThanEqual => (x <= y).into(),
        Op::SGreaterThan => (x > y).into(),
        Op::SGreaterThanEqual => (x >= y).into(),
        Op::FMul => (f32::from_bits(a) * f32::from_bits(b)).to_bits(),
        Op::ConvertFToS => f32::from_bits(a) as i32 as u32,
        // SMin, SMax and SClamp of GLSL.std.450.
        Op::ExtInst if i.word(4) == 39 => x.min(y) as u32,
        Op::ExtInst if i.word(4) == 42 => x.max(y) as u32,
        Op::ExtInst if i.word(4) == 45 => x.max(y).min(c as i32) as u32,
        op => panic!("the interpreter lacks Op{op:?}"),
    })
}
