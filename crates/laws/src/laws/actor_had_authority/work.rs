//! Tasks, dispatches, reviews and costs name work that exists, and the agent whose work it is.

use govledger_model::{Fact, Kind, SpendRecorded, Status, Target, TaskChanged, TaskState};
use uuid::Uuid;

use crate::{Holds, actions::Work, case::Case, require, state::Task};

pub(super) fn check(case: &Case<'_>, work: Work<'_>) -> Holds {
    let known = || case.state.runs.tasks.get(&case.event.subject_as()).ok_or("its task does not exist");
    match work {
        Work::CreateTask(task) => check_change(case, &Task { agent: None, state: TaskState::Open }, task),
        Work::UpdateTask(task) => check_change(case, known()?, task),
        Work::Dispatch(task) => check_dispatch(case, known()?, task),
        Work::Review(reviewer) => {
            known()?;
            require(case.principal(reviewer)?.is_active(), "the reviewer was not active")
        }
        Work::Spend(spend) => check_spend(case, spend),
    }
}

fn check_change(case: &Case<'_>, old: &Task, task: &TaskChanged) -> Holds {
    let is_same = (old.agent, old.state) == (task.agent_id, task.state);
    require(
        task.old_state == (old.state != task.state).then_some(old.state) && (is_same || !task.no_change),
        "it misstates what the task was before",
    )?;
    let Some(assigned) = task.agent_id.filter(|_| task.agent_id != old.agent) else { return Ok(()) };
    let agent = case.principal(assigned)?;
    let is_fit = agent.kind != Kind::Human && agent.status != Status::Deleted;
    require(is_fit, "the task is assigned to a person, or to an agent that was deleted")
}

fn check_dispatch(case: &Case<'_>, old: &Task, task: &TaskChanged) -> Holds {
    require(
        old.agent.is_some() && task.agent_id == old.agent,
        "it dispatches another agent than the task's",
    )?;
    let is_finished = matches!(old.state, TaskState::Done | TaskState::Failed | TaskState::Cancelled);
    require(!is_finished, "the task was finished")?;
    let operates = |channel| case.state.access.operator_of(Target::Channel(channel)) == old.agent;
    require(task.channel_id.is_none_or(operates), "the task's agent does not operate that channel")?;
    let starts_run = matches!(case.later, [next] if matches!(next.event.fact, Fact::RunStart(_)));
    require(starts_run && task.state == TaskState::InProgress, "it does not start the task in a run")?;
    check_change(case, old, task)
}

fn check_spend(case: &Case<'_>, spend: &SpendRecorded) -> Holds {
    spend.agent_id.map(|agent| case.principal(agent)).transpose()?;
    if let Some(run) = spend.run_id {
        let agent = case.state.runs.agent_of(run).ok_or("its run does not exist")?;
        require(spend.agent_id == Some(agent), "the run is another agent's")?;
    }
    let named = spend.run_id.map(Uuid::from).or(spend.agent_id.map(Uuid::from));
    require(case.event.subject == named, "its subject is not the run or agent that it names")
}
