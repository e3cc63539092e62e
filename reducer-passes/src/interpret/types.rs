//! Types, with the place of each part among cells and among bytes.

use rspirv::spirv::{Dim, ImageFormat, StorageClass};

use super::value::Marks;
use crate::collections::{Table, index_type};
use crate::semantics::Scalar;

index_type! {
    pub(super) struct TypeIndex;
}

pub(super) type Types = Table<TypeIndex, Type>;

pub(super) struct Type {
    pub shape: Shape,
    /// One for each scalar, pointer or handle.
    pub cells: u32,
    /// Of its first number.
    pub scalar: Scalar,
}

pub(super) enum Shape {
    Scalar,
    Vector {
        component: TypeIndex,
        count: u32,
    },
    Matrix {
        column: TypeIndex,
        count: u32,
    },
    /// A runtime array has no length.
    Array {
        element: TypeIndex,
        length: Option<u32>,
        stride: u32,
    },
    Struct(Vec<Member>),
    Pointer {
        storage: StorageClass,
        pointee: TypeIndex,
        stride: u32,
    },
    Image(ImageType),
    Sampler,
    Void,
    NotModelled,
}

pub(super) struct Member {
    pub of_type: TypeIndex,
    pub cell: u32,
    pub offset: u32,
    pub matrix_stride: u32,
    pub marks: Marks,
}

/// Also of a sampled image.
#[derive(Clone, Copy)]
pub(super) struct ImageType {
    pub dim: Dim,
    pub is_arrayed: bool,
    /// Unless it is only sampled, which leaves the format to the image.
    pub format: Option<ImageFormat>,
}

impl Type {
    /// The type of a part, and its first cell.
    pub fn part(&self, types: &Types, index: u32) -> Option<(TypeIndex, u32)> {
        let (element, count) = match &self.shape {
            Shape::Struct(members) => {
                return members.get(index as usize).map(|member| (member.of_type, member.cell));
            }
            &Shape::Vector { component: element, count }
            | &Shape::Matrix { column: element, count }
            | &Shape::Array { element, length: Some(count), .. } => (element, count),
            _ => return None,
        };
        (index < count).then(|| (element, index.saturating_mul(types[element].cells)))
    }

    pub fn parts<'a>(&'a self, types: &'a Types) -> impl Iterator<Item = (TypeIndex, u32)> {
        (0..).map_while(move |index| self.part(types, index))
    }

    pub fn pointee(&self) -> Option<TypeIndex> {
        match self.shape {
            Shape::Pointer { pointee, .. } => Some(pointee),
            _ => None,
        }
    }

    /// Of a number or an address in a buffer.
    pub fn stored_scalar(&self) -> Scalar {
        match self.shape {
            Shape::Pointer { .. } => Scalar { width: 64, ..Scalar::UINT },
            _ => self.scalar,
        }
    }
}
