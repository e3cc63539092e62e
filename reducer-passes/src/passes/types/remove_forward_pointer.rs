//! Removes the announcement of a pointer type that nothing refers to before its declaration.

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity};
use crate::ir::views::OpTypeForwardPointer;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.every_global::<OpTypeForwardPointer>().filter_map(|forward| {
        let declared_at = snapshot.position_of(forward.pointer_type())?;
        let mut users = snapshot.users(forward.pointer_type());
        let is_needless =
            users.all(|user| user.position >= declared_at || user.position == forward.position);

        is_needless.then(|| {
            Opportunity::new(forward.position, [Edit::RemoveAlone(forward.position)])
                .keeping_values()
        })
    })
}
