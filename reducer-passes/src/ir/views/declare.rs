//! The macro that turns the rows of `table.rs` into views.

use rspirv::spirv::Op;

use crate::ir::instruction::Instruction;

/// What all views can do, for code that is generic over them.
pub trait InstructionView<'a>: Copy {
    fn accepts(op: Op) -> bool;

    /// `None` unless the view accepts the opcode.
    fn new(instruction: Instruction<'a>) -> Option<Self>;
}

/// A row is `View(opcodes) { method, CONSTANT: Type = word index; ... }`. The opcodes are a
/// pattern, with a guard if need be. Each of the `disjoint` views is also a variant of `View`.
macro_rules! views {
    (disjoint { $($disjoint:tt)* } families { $($families:tt)* }) => {
        views!(@enum $($disjoint)*);
        views!(@structs $($disjoint)* $($families)*);
    };

    (@enum $($(#[$doc:meta])* $name:ident($ops:pat) $fields:tt)*) => {
        /// An instruction as the one view that is meant for its opcode.
        #[derive(Clone, Copy, Debug)]
        pub enum View<'a> {
            $($name($name<'a>),)*
            /// It has no operands with names, or only a family has a view of it.
            Other,
        }

        impl<'a> Instruction<'a> {
            #[inline(always)]
            pub fn view(self) -> View<'a> {
                match self.op {
                    $($ops => View::$name($name(self)),)*
                    _ => View::Other,
                }
            }
        }
    };

    (@structs $(
        $(#[$doc:meta])* $name:ident($ops:pat $(if $guard:expr)?) {
            $($(#[$field_doc:meta])* $field:ident, $constant:ident: $type:ty = $word:literal;)*
        }
    )*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug)]
            pub struct $name<'a>(Instruction<'a>);

            impl<'a> $name<'a> {
                #[inline]
                pub fn of(instruction: Instruction<'a>) -> Option<Self> {
                    Self::new(instruction)
                }

                $(
                    pub const $constant: WordIndex = WordIndex::at($word);

                    $(#[$field_doc])*
                    #[inline]
                    pub fn $field(self) -> $type {
                        Field::read(self.0, Self::$constant)
                    }
                )*
            }

            impl<'a> InstructionView<'a> for $name<'a> {
                #[inline]
                fn accepts(op: Op) -> bool {
                    matches!(op, $ops $(if $guard)?)
                }

                #[inline]
                fn new(instruction: Instruction<'a>) -> Option<Self> {
                    Self::accepts(instruction.op).then_some(Self(instruction))
                }
            }

            impl<'a> std::ops::Deref for $name<'a> {
                type Target = Instruction<'a>;

                #[inline]
                fn deref(&self) -> &Instruction<'a> {
                    &self.0
                }
            }
        )*

        /// Reads each field of each view that fits, and gives its name, type and place.
        #[cfg(test)]
        fn read_every_field(
            instruction: Instruction<'_>,
        ) -> Vec<(&'static str, &'static str, WordIndex)> {
            let mut fields = Vec::new();
            $(if let Some(view) = $name::of(instruction) {
                $(
                    std::hint::black_box(view.$field());
                    let name = concat!(stringify!($name), "::", stringify!($field));
                    fields.push((name, stringify!($type), $name::$constant));
                )*
            })*
            fields
        }
    };
}

pub(super) use views;
