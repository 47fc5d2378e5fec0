//! A store whose statements fail when a test says so.

use std::sync::{Arc, Mutex};

use govledger_store::{Fault, Statement};

use crate::harness::World;

type Plan = Box<dyn FnMut(&Statement) -> Option<Fault> + Send>;

/// Nothing fails until there is a plan.
#[derive(Default)]
pub(crate) struct Faults(Arc<Mutex<Option<Plan>>>);

impl Faults {
    /// Ends the world's server as by a crash, and starts one whose store follows the plans.
    pub(crate) fn restart(world: &mut World) -> Self {
        let faults = Self::default();
        let plan = Arc::clone(&faults.0);
        world.crash();
        world.start_with(|store| {
            store.with_faults(move |statement| plan.lock().unwrap().as_mut()?(statement))
        });
        faults
    }

    pub(crate) fn plan(&self, plan: impl FnMut(&Statement) -> Option<Fault> + Send + 'static) {
        *self.0.lock().unwrap() = Some(Box::new(plan));
    }

    pub(crate) fn end(&self) {
        *self.0.lock().unwrap() = None;
    }
}

pub(crate) fn is_commit(statement: &Statement) -> bool {
    matches!(statement, Statement::Script("COMMIT"))
}

pub(crate) fn moves_head(statement: &Statement) -> bool {
    matches!(statement, Statement::Query(query) if query.sql.contains(" heads SET "))
}
