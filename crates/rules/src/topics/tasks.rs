//! Tasks, their dispatch, and deliveries for review.

use std::sync::Arc;

use govledger_model::{
    AggregateVersions, CreateTask, DelegationId, DeliverReview, Dispatch, Fact, KeptText, Kind, Level,
    PrincipalId, Refusal, ReviewDelivered, RunId, RunStarted, Scope, Target, Task, TaskChanged, TaskId,
    TaskState, TextRecord, UpdateTask,
};
use govledger_projections::{Principal, Record, TaskRecord};
use serde_json::{Value, json};

use crate::engine::answers::Reply;
use crate::engine::draft::Draft;
use crate::topics::{principals, runs, suspension};
use crate::{Caller, Ruled, require};

pub(crate) fn create(by: &Caller<'_>, draft: &mut Draft<'_>, body: &CreateTask) -> Ruled {
    let delegation_chain = by.require_scope(Scope::TaskWrite)?;
    require_assignable(by, body.agent_id)?;
    let (id, keys): (TaskId, _) = (draft.new_id(), draft.context.keys);
    let task = TaskChanged {
        state: TaskState::Open,
        old_state: None,
        agent_id: body.agent_id,
        priority: body.priority.unwrap_or(0),
        title: KeptText { digest: keys.member(id, "title", &body.title), seq: None },
        context: body
            .context
            .as_ref()
            .map(|it| KeptText { digest: keys.member(id, "context", it), seq: None }),
        version: 1,
        aggregate_versions: AggregateVersions {
            state: 1,
            metadata: 1,
            context: 1,
            operational: 1,
            run_snapshot: 0,
        },
        terminal_generation: 1,
        created_by: by.member()?.0.id,
        created_at: by.now,
        channel_id: None,
        delegation_chain,
        no_change: false,
    };
    let text = TextRecord {
        title: Some(body.title.clone()),
        context: body.context.clone(),
        ..TextRecord::default()
    };
    draft.record_with(id, Fact::TaskCreate(task), text);
    Ok(Reply::work(id).created())
}

/// Changes a task, and counts each part that differs.
pub(crate) fn update(by: &Caller<'_>, draft: &mut Draft<'_>, id: TaskId, body: &UpdateTask) -> Ruled {
    let old = find(draft, id, |task| by.sees_task(task))?;
    let mut task = successor(&old, by.require_scope(Scope::TaskWrite)?);
    draft.match_version(old.latest.version)?;
    let agent_id = body.agent_id.filter(|agent| *agent != task.agent_id);
    require_assignable(by, agent_id.flatten())?;
    let keys = draft.context.keys;
    let differing = |kept: Option<&KeptText>, member, value: Value| {
        let kept = kept.filter(|it| !it.seq.is_some_and(|seq| by.state.is_erased(seq)));
        let is_same = kept.is_some_and(|it| keys.is_member(it.digest, id.0, member, &value));
        (!is_same).then(|| KeptText { digest: keys.member(id, member, &value), seq: None })
    };
    let title = body.title.as_ref().and_then(|it| differing(Some(&task.title), "title", json!(it)));
    let context = body.context.as_ref().and_then(|it| differing(task.context.as_ref(), "context", json!(it)));
    let priority = body.priority.filter(|priority| *priority != task.priority);
    let text = TextRecord {
        title: body.title.clone().filter(|_| title.is_some()),
        context: body.context.clone().filter(|_| context.is_some()),
        ..TextRecord::default()
    };
    task.aggregate_versions.metadata += u64::from(title.is_some() || priority.is_some());
    task.aggregate_versions.context += u64::from(context.is_some());
    task.aggregate_versions.operational += u64::from(agent_id.is_some());
    (task.title, task.context) = (title.unwrap_or(task.title), context.or(task.context));
    (task.priority, task.agent_id) = (priority.unwrap_or(task.priority), agent_id.unwrap_or(task.agent_id));
    set_state(&mut task, body.state);
    task.no_change = task.aggregate_versions == old.latest.aggregate_versions;
    task.version += u64::from(!task.no_change);
    draft.record_with(id, Fact::TaskUpdate(task), text);
    Ok(Reply::work(id))
}

/// Starts a run. It takes `run.write`, or `trigger` on a channel that the task's agent operates. A personal
/// agent is dispatched only by its holder, and a suspended one by nobody.
pub(crate) fn dispatch(by: &Caller<'_>, draft: &mut Draft<'_>, id: TaskId, body: &Dispatch) -> Ruled {
    let (caller, _) = by.member()?;
    let triggers = |target| by.state.level_on(caller, target, by.now) == Some(Level::Trigger);
    let triggers_its_agent =
        |task: &Task| task.agent_id.is_some_and(|it| by.state.access.operated_by(it).any(triggers));
    let old = find(draft, id, |task| by.sees_task(task) || triggers_its_agent(task))?;
    let agent = old.latest.agent_id.and_then(|agent| by.state.agents.get(agent));
    let channel = body.channel_id.map(Target::Channel);
    require(
        channel.is_none_or(|it| by.sees_target(it) || (by.state.access.has(it) && by.holds(Scope::RunWrite))),
        Refusal::NotFound,
    )?;
    let operated = channel.filter(|channel| {
        agent.is_some_and(|it| by.state.access.operated_by(it.id).any(|own| own == *channel))
    });
    let may_trigger = operated.is_some_and(triggers);
    let mut task = successor(&old, if may_trigger { Vec::new() } else { by.require_scope(Scope::RunWrite)? });
    let agent = agent.ok_or(Refusal::Conflict("This task has no agent. Assign one first."))?;
    require(agent.billing.holder().is_none_or(|holder| by.is(holder)), Refusal::NotHolder)?;
    suspension::require_unsuspended(by.state, agent)?;
    draft.match_version(task.version)?;
    principals::require_active(agent)?;
    require(!task.state.is_terminal(), Refusal::Conflict("This task is finished. Reopen it first."))?;
    require(channel == operated, Refusal::Conflict("The task's agent does not operate that channel."))?;
    set_state(&mut task, Some(TaskState::InProgress));
    task.aggregate_versions.run_snapshot += 1;
    task.version += 1;
    draft.record(id, Fact::TaskDispatch(TaskChanged { channel_id: body.channel_id, ..task }));
    let started = RunStarted { task_id: Some(id), channel_id: body.channel_id, ..runs::start_of(by, agent)? };
    let run: RunId = draft.new_id();
    draft.record(run, Fact::RunStart(started));
    Ok(Reply::work(run).created())
}

/// Hands a task's result to a reviewer.
pub(crate) fn deliver(by: &Caller<'_>, draft: &mut Draft<'_>, id: TaskId, body: &DeliverReview) -> Ruled {
    let task = find(draft, id, |task| by.sees_task(task))?;
    let delegation_chain = by.require_scope(Scope::TaskWrite)?;
    draft.match_version(task.latest.version)?;
    principals::require_active(by.state.agents.get(body.reviewer_id).ok_or(Refusal::NotFound)?)?;
    let text = TextRecord { summary: body.summary.clone(), ..TextRecord::default() };
    draft.record_with(
        id,
        Fact::ReviewDeliver(ReviewDelivered { reviewer_id: body.reviewer_id, delegation_chain }),
        text,
    );
    Ok(Reply::Entry.created())
}

/// The data of a task's next event, with nothing changed yet.
fn successor(old: &TaskRecord, delegation_chain: Vec<DelegationId>) -> TaskChanged {
    TaskChanged {
        old_state: None,
        channel_id: None,
        delegation_chain,
        no_change: false,
        ..old.latest.clone()
    }
}

/// Leaving a terminal state raises the generation, so that each outcome has its own.
fn set_state(task: &mut TaskChanged, state: Option<TaskState>) {
    if let Some(state) = state.filter(|state| *state != task.state) {
        task.terminal_generation += u64::from(task.state.is_terminal());
        task.aggregate_versions.state += 1;
        (task.old_state, task.state) = (Some(task.state), state);
    }
}

fn require_assignable(by: &Caller<'_>, agent: Option<PrincipalId>) -> Ruled<()> {
    let Some(id) = agent else { return Ok(()) };
    let agent: &Principal = by.state.agents.get(id).ok_or(Refusal::NotFound)?;
    require(agent.kind != Kind::Human, Refusal::NotModelBacked)?;
    principals::require_present(agent)
}

fn find(draft: &Draft<'_>, id: TaskId, sees: impl FnOnce(&Task) -> bool) -> Ruled<Arc<TaskRecord>> {
    match draft.work(id) {
        Some(Record::Task(task)) if sees(&task.task()) => Ok(task),
        _ => Err(Refusal::NotFound),
    }
}
