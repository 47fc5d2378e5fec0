//! Commands about tasks and runs.

use govledger_model::*;
use serde_json::json;

use super::{Choice, Dice, Sender, Weighted, body};

pub(super) const KINDS: &[Weighted] =
    &[(12, create_task), (12, update_task), (26, dispatch), (6, deliver), (36, write_to_run)];

fn create_task(dice: &Dice<'_>) -> Choice {
    let task = json!({"title": "Triage", "agent_id": dice.maybe(90, dice.model()), "context": dice.maybe(30, json!({"ratio": 0.5}))});
    Some((dice.holder_of(Scope::TaskWrite)?, Command::CreateTask(body(task))))
}

fn update_task(dice: &Dice<'_>) -> Choice {
    let change = dice.one([
        json!({"state": dice.pick(TaskState::ALL)}),
        json!({"agent_id": dice.maybe(80, dice.model())}),
        json!({"title": dice.one(["Triage", "Sort"]), "priority": dice.below(2)}),
    ]);
    Some((
        dice.holder_of(Scope::TaskWrite)?,
        Command::UpdateTask(dice.pick(&dice.memory.tasks.0)?.id, body(change)),
    ))
}

fn dispatch(dice: &Dice<'_>) -> Choice {
    let (task, access) = (dice.pick(&dice.memory.tasks.0)?, &dice.state.access);
    let channel = dice
        .mostly(access.channels_after(None), |channel| channel.operator.effective_agent_id == task.agent_id);
    let (sender, channel_id) = match channel.filter(|_| dice.chance(70)) {
        Some(channel) => {
            let with_access = dice.state.holders(Target::Channel(channel.id), Level::Read, dice.now);
            (Sender::Principal(dice.pick(with_access)?.0.id), Some(channel.id))
        }
        None => (dice.holder_of(Scope::RunWrite)?, None),
    };
    Some((sender, Command::Dispatch(task.id, Dispatch { channel_id })))
}

fn deliver(dice: &Dice<'_>) -> Choice {
    let delivery = body(json!({"reviewer_id": dice.person()?, "summary": "Done"}));
    Some((
        dice.holder_of(Scope::TaskWrite)?,
        Command::DeliverReview(dice.pick(&dice.memory.tasks.0)?.id, delivery),
    ))
}

fn write_to_run(dice: &Dice<'_>) -> Choice {
    let run = dice.pick(&dice.memory.runs.0)?;
    let sender =
        if dice.chance(60) { Sender::Principal(run.agent_id) } else { dice.holder_of(Scope::RunWrite)? };
    Some(match dice.below(6) {
        0 => (sender, Command::FinishRun(run.id, body(json!({"status": dice.pick(RunStatus::ALL)})))),
        1 => (sender, Command::RecordRunEvent(run.id, body(json!({"type": "note", "payload": [1, "é"]})))),
        2 => {
            let spend = json!({"amount": 3, "run_id": dice.maybe(70, run.id), "agent_id": dice.maybe(30, dice.model())});
            (dice.holder_of(Scope::SpendRecord)?, Command::RecordSpend(body(spend)))
        }
        _ => {
            let scopes = [dice.one(["tool:*", "tool:read_*", "tool:pay"])];
            (
                sender,
                Command::IssueCapability(
                    run.id,
                    body(json!({"scopes": scopes, "expires_at": dice.maybe(50, dice.expiry())})),
                ),
            )
        }
    })
}
