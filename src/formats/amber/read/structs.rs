//! `STRUCT`, and where Amber puts the members of one.

use std::rc::Rc;

use super::declared::Declared;
use super::tokens::{Result, Tokens};
use crate::case::data::{Field, Layout};
use crate::case::{DataType, Packing, Scalar};
use crate::formats::amber::elements::data_type_named;

/// Of the members, and of their members in turn.
const MAX_MEMBERS: usize = 1024;

pub struct Struct {
    stride: Option<u32>,
    members: Vec<Member>,
    nested_members: usize,
}

struct Member {
    kind: MemberKind,
    offset: Option<u32>,
}

enum MemberKind {
    Data(DataType),
    Struct(Rc<Struct>),
}

pub fn declare(tokens: &mut Tokens<'_>, structs: &mut Declared<Rc<Struct>>) -> Result<()> {
    let opening = tokens.line();
    let name = structs.new_name(tokens)?;
    let stride = tokens.take("STRIDE").then(|| tokens.positive("the stride")).transpose()?;
    tokens.end_statement()?;

    let mut declared = Struct { stride, members: Vec::new(), nested_members: 0 };
    while let Some(type_name) = tokens.word_in_block(opening)? {
        let kind = match structs.place_of(type_name) {
            Some(place) => {
                declared.nested_members += structs[place].nested_members;
                MemberKind::Struct(Rc::clone(&structs[place]))
            }
            None => MemberKind::Data(
                data_type_named(type_name).ok_or_else(|| tokens.unknown("a type", type_name))?,
            ),
        };
        tokens.word("a name for the member")?;
        declared.members.push(Member { kind, offset: member_offset(tokens)? });

        declared.nested_members += 1;
        if declared.nested_members > MAX_MEMBERS {
            return Err(tokens.error(format!("a struct is limited to {MAX_MEMBERS} members")));
        }
    }

    if declared.members.is_empty() {
        return Err(tokens.error("a struct needs a member"));
    }
    structs.add(name, Rc::new(declared));
    Ok(())
}

fn member_offset(tokens: &mut Tokens<'_>) -> Result<Option<u32>> {
    let mut offset = None;
    while !tokens.at_line_end() {
        match tokens.word("OFFSET or a stride")? {
            "OFFSET" => offset = Some(tokens.integer("the offset")?),
            // Amber reads these and never uses them.
            "ARRAY_STRIDE" | "MATRIX_STRIDE" => _ = tokens.integer::<u32>("the stride")?,
            other => return Err(tokens.unknown("OFFSET or a stride", other)),
        }
    }
    Ok(offset)
}

impl Struct {
    /// `None` if an offset or the stride leaves too little room.
    pub fn layout(&self, packing: Packing) -> Option<Layout> {
        let mut packer = Packer { packing, fields: Vec::new(), end: 0, padding: 0, is_open: false };
        packer.add_struct(self)?;
        Some(Layout { stride: packer.end, fields: packer.fields })
    }
}

/// Amber pads each member to the alignment of the widest, and then lets scalars into that padding.
struct Packer {
    packing: Packing,
    fields: Vec<Field>,
    end: usize,
    /// Just before the end.
    padding: usize,
    /// The padding may take scalars.
    is_open: bool,
}

impl Packer {
    fn add_struct(&mut self, declared: &Struct) -> Option<()> {
        let (start, alignment) = (self.end, self.widest_alignment(declared));
        self.is_open = false;

        for member in &declared.members {
            if let Some(offset) = member.offset {
                self.pad((start + offset as usize).checked_sub(self.end)?, false);
            }

            let member_start = self.end;
            match &member.kind {
                MemberKind::Data(data) => self.add_data(*data),
                MemberKind::Struct(inner) => self.add_struct(inner)?,
            }
            if (1..alignment).contains(&(self.end - member_start)) {
                self.pad(member_start + alignment - self.end, true);
            }
        }

        let size = self.end - start;
        let stride = declared.stride.map_or(self.rounded(size), |stride| stride as usize);
        if declared.stride.is_some() || stride != size {
            self.pad(stride.checked_sub(size)?, false);
        }
        Some(())
    }

    fn add_data(&mut self, data: DataType) {
        let column = usize::from(data.rows) * data.scalar.size();
        let stride = Layout::of_data(DataType { packing: self.packing, ..data }).stride;
        let padding = stride / usize::from(data.columns) - column;
        self.is_open &= data.rows == 1 && !data.is_array;

        for _ in 0..data.columns {
            for _ in 0..data.rows {
                self.add_scalar(data.scalar);
            }
            if padding > 0 {
                self.pad(padding, data.columns == 1);
            }
        }
    }

    fn add_scalar(&mut self, scalar: Scalar) {
        if !self.is_open || self.padding < scalar.size() {
            self.padding = 0;
            self.pad(scalar.size(), false);
        }
        self.fields.push(Field { offset: self.end - self.padding, scalar });
        self.padding -= scalar.size();
    }

    fn pad(&mut self, size: usize, is_open: bool) {
        self.end += size;
        self.padding += size;
        self.is_open = is_open;
    }

    fn widest_alignment(&self, declared: &Struct) -> usize {
        let alignments = declared.members.iter().map(|member| match &member.kind {
            MemberKind::Struct(inner) => self.rounded(self.widest_alignment(inner)),
            MemberKind::Data(data) => {
                let column = usize::from(data.rows).next_power_of_two() * data.scalar.size();
                if data.is_array || data.columns > 1 { self.rounded(column) } else { column }
            }
        });
        alignments.max().unwrap_or(1)
    }

    fn rounded(&self, size: usize) -> usize {
        if self.packing == Packing::Std140 { size.next_multiple_of(16) } else { size }
    }
}
