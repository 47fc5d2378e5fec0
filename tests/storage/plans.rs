//! No query reads more of a company than it asks for, by the plan of the database that runs it.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use govledger_store::{Kind, Query, Statement, Value};
use serde_json::json;

use super::rig::*;
use crate::harness::{Database, World, because, block_on, eventually};

/// Tables that are read whole, or a company's part of them, on purpose: each has a row for a company, or a few.
const SMALL: [&str; 7] =
    ["heads", "logs", "snapshots", "index_marks", "index_runs", "anchor_requests", "passes"];

/// Each list with its filters, and the column that each filter's index must be searched by. A filter without one goes
/// through the index of events.
const LISTS: [(&str, &[(&str, &str)]); 11] = [
    (
        "/transfers",
        &[
            ("agent_id=$scout", "agent_id"),
            ("from_owner_id=$scout", "from_owner_id"),
            ("to_owner_id=$scout", "to_owner_id"),
            ("status=expired", "status"),
        ],
    ),
    ("/flags", &[("agent_id=$scout", "agent_id")]),
    (
        "/approvals",
        &[
            ("status=rejected", "status"),
            ("status=expired", "status"),
            ("kind=tool_call", "kind"),
            ("requested_by=$scout", "requested_by"),
            ("run_id=$run&kind=tool_call", "run_id"),
        ],
    ),
    (
        "/tasks",
        &[
            ("state=done", "state"),
            ("agent_id=$scout&state=open", "agent_id"),
            ("created_by=$scout", "created_by"),
        ],
    ),
    ("/review-deliveries", &[("task_id=$run-task", "task_id"), ("reviewer_id=$scout", "reviewer_id")]),
    (
        "/runs",
        &[
            ("agent_id=$scout&status=running", "agent_id"),
            ("task_id=$run-task", "task_id"),
            ("status=error", "status"),
        ],
    ),
    ("/runs/$run/events", &[("", "run_id")]),
    ("/runs/$run/capabilities", &[("", "run_id")]),
    ("/spend", &[("agent_id=$scout", "agent_id"), ("run_id=$run", "run_id")]),
    (
        "/actions",
        &[
            ("agent_id=$scout", ""),
            ("run_id=$run", ""),
            ("class=read", ""),
            ("action_type=tool:read_file", ""),
            ("status=authorized", "status"),
        ],
    ),
    (
        "/receipts",
        &[
            ("action=tool.call", ""),
            ("decision=allow", ""),
            ("family=governance", ""),
            ("actor_id=$scout", ""),
            ("subject_id=$call", ""),
            ("correlation_id=$nobody", ""),
            ("task_id=$run-task", "task_id"),
        ],
    ),
];

/// One table that a plan reads, and the condition by which it searches that.
#[derive(Debug)]
struct Read {
    table: String,
    condition: String,
}

#[derive(Debug)]
struct Plan {
    reads: Vec<Read>,
    sorts: bool,
}

impl Plan {
    /// To sort a list of keys costs nothing, but a range can be all that there is.
    fn sorts_a_range(&self) -> bool {
        self.sorts && self.reads.iter().any(|read| read.is_a_range() && !SMALL.contains(&&*read.table))
    }

    fn of(world: &World, query: &Query) -> Self {
        if world.database.is_postgres() {
            Self::on_postgres(world, query)
        } else {
            Self::on_sqlite(world, query)
        }
    }

    fn on_sqlite(world: &World, query: &Query) -> Self {
        let tables = world.sql("SELECT name FROM sqlite_schema WHERE type = 'table'").concat();
        let steps = Vec::from_iter(
            world
                .database
                .sql(&format!("EXPLAIN QUERY PLAN {}", query.sql))
                .into_iter()
                .map(|mut row| row.remove(3)),
        );
        let read = |step: &String| {
            let table =
                step.strip_prefix("SEARCH ").or(step.strip_prefix("SCAN "))?.split(' ').next()?.to_owned();
            let condition =
                step.split_once('(').filter(|_| !step.contains("AUTOMATIC")).map_or("", |(_, rest)| rest);
            tables.contains(&table).then(|| Read { table, condition: condition.replace("company_id=?", "") })
        };
        Self {
            reads: steps.iter().filter_map(read).collect(),
            sorts: steps.iter().any(|it| it.contains("TEMP B-TREE")),
        }
    }

    /// The plan that a prepared statement settles on.
    fn on_postgres(world: &World, query: &Query) -> Self {
        let name = |kind| ["uuid", "bigint", "boolean", "text", "bytea"][kind as usize];
        let types = query.values.iter().map(|value| match value {
            Value::Null => "unknown".to_owned(),
            Value::Id(_) => name(Kind::Id).into(),
            Value::Integer(_) => name(Kind::Integer).into(),
            Value::Flag(_) => name(Kind::Flag).into(),
            Value::Text(_) => name(Kind::Text).into(),
            Value::Bytes(_) => name(Kind::Bytes).into(),
            Value::List(kind, _) => format!("{}[]", name(*kind)),
        });
        let list = |items: Vec<String>| {
            if items.is_empty() { String::new() } else { format!("({})", items.join(", ")) }
        };
        let (types, nulls) = (list(types.collect()), list(vec!["NULL".to_owned(); query.values.len()]));
        let lines = world.database.sql(&format!(
            "SET plan_cache_mode = force_generic_plan;
             PREPARE it{types} AS {}; EXPLAIN (FORMAT JSON) EXECUTE it{nulls}",
            query.sql
        ));
        let mut nodes = vec![
            serde_json::from_str::<serde_json::Value>(&lines.concat().concat()).unwrap()[0]["Plan"].take(),
        ];
        let mut plan = Self { reads: Vec::new(), sorts: false };
        while let Some(mut node) = nodes.pop() {
            let kind = node["Node Type"].as_str().unwrap();
            plan.sorts |= kind.ends_with("Sort");
            if let Some(table) = node["Relation Name"].as_str().filter(|_| kind.ends_with("Scan")) {
                let condition = node
                    .get("Index Cond")
                    .or(node.get("Recheck Cond"))
                    .and_then(|it| it.as_str())
                    .unwrap_or_default()
                    .replace("company_id = $1", "");
                plan.reads.push(Read { table: table.to_owned(), condition });
            }
            nodes.extend(node["Plans"].as_array_mut().map(std::mem::take).unwrap_or_default());
        }
        plan
    }
}

impl Read {
    fn is_a_walk(&self) -> bool {
        !self.condition.contains(['=', '<', '>'])
    }

    fn is_a_range(&self) -> bool {
        self.condition.contains(['<', '>'])
    }
}

/// The queries that a server has sent since they were last taken, by their SQL.
#[derive(Clone, Default)]
struct Sent(Arc<Mutex<BTreeMap<String, Query>>>);

impl Sent {
    fn by(world: &mut World) -> Self {
        let sent = Self::default();
        let kept = sent.clone();
        Faults::restart(world).plan(move |statement| {
            if let Statement::Query(query) = statement {
                kept.0.lock().unwrap().insert(query.sql.to_string(), query.clone());
            }
            None
        });
        sent
    }

    fn take(&self) -> Vec<Query> {
        std::mem::take(&mut *self.0.lock().unwrap()).into_values().collect()
    }
}

/// PostgreSQL plans by statistics. So each table gets many rows of another company, in which every filter has one
/// value: then a walk looks best, and is worst for any other value.
fn fill_tables(world: &World) {
    let columns = "SELECT table_name, string_agg(CASE
            WHEN column_name = 'id' OR (column_name = 'agent_id' AND table_name = 'heartbeats') THEN 'md5(n::text)::uuid'
            WHEN column_name = 'name' THEN 'n::text'
            WHEN column_name IN ('run', 'level') AND data_type = 'bigint' THEN 'n % 8'
            ELSE CASE data_type WHEN 'uuid' THEN 'md5(0::text)::uuid' WHEN 'bigint' THEN 'n' WHEN 'bytea' THEN 'int8send(n)'
                WHEN 'boolean' THEN 'true' ELSE '0::text' END
        END, ', ' ORDER BY ordinal_position) FROM information_schema.columns
        WHERE table_name IN (SELECT table_name FROM information_schema.columns WHERE column_name = 'company_id') GROUP BY 1";
    for table in world.database.sql(columns).iter().filter(|table| !SMALL.contains(&&*table[0])) {
        world
            .database
            .sql(&format!("INSERT INTO {} SELECT {} FROM generate_series(1, 10000) n", table[0], table[1]));
    }
    world.database.sql("ANALYZE");
}

fn busy_scene() -> World {
    let world = scene(Database::new());
    if world.database.is_postgres() {
        fill_tables(&world);
    }
    world.running("scout", "run");
    world.by("scout").post("/runs/$run/tool-calls", json!({"tool": "read_file"})).is(201).named("call");
    world
}

#[test]
fn each_filter_of_each_list_searches_its_own_index_in_either_order() {
    let mut world = busy_scene();
    let sent = Sent::by(&mut world);
    for (list, filters) in LISTS {
        for ((filter, column), order) in filters.iter().flat_map(|filter| [(filter, "asc"), (filter, "desc")])
        {
            let path = format!("{list}?{filter}&order={order}");
            world.log_size();
            sent.take();
            world.by_owner().get(&path).is(200);
            let plans = Vec::from_iter(
                sent.take()
                    .into_iter()
                    .filter(|it| it.sql.contains("$1") && !it.sql.contains("heads"))
                    .map(|it| (Plan::of(&world, &it), it)),
            );
            let reads = Vec::from_iter(plans.iter().flat_map(|(plan, _)| &plan.reads));
            let is_it = |read: &&Read| {
                if column.is_empty() { read.table == "index_pages" } else { read.condition.contains(column) }
            };
            assert!(reads.iter().any(is_it), "{path} does not search its index: {reads:#?}");
            // A range of the log is no search, although a plan calls it one.
            let is_of_the_log = |read: &&&Read| ["events", "actions", "view_actions"].contains(&&*read.table);
            let walks = reads
                .iter()
                .filter(is_of_the_log)
                .any(|read| read.is_a_range() && !read.condition.contains("status"));
            assert!(!walks, "{path} walks the log: {reads:#?}");
            plans
                .iter()
                .for_each(|(plan, query)| assert!(!plan.sorts_a_range(), "{path} sorts: {}", query.sql));
        }
    }
}

#[test]
fn no_query_of_a_server_walks_a_companys_table_or_sorts_a_range_of_it() {
    let mut world = busy_scene();
    (world.config.index_every, world.config.snapshot_every) = (1, 1);
    let sent = Sent::by(&mut world);
    let receipt =
        world.by("scout").post("/actions/$call/settle", json!({"outcome": "failed"})).is(200).receipt_path();
    let count = |rows: &str| number(&world.database, &format!("SELECT count(*) FROM {rows}"));
    let mut names = (0..).map(|name| format!("{name}"));
    eventually("the indexes are merged", || {
        try_command(&world, &world.url, &names.next().unwrap()).unwrap();
        count("index_runs WHERE level > 0") > 0
            && (world.database.is_postgres() || count("idempotency_index") > 0)
    });
    try_command(&world, &world.url, "0").unwrap();
    world.by("scout").post("/agents/me/heartbeat", json!({})).is(200);
    world.by_owner().post("/runs/$run/finish", json!({"status": "success"})).is(200);
    world.by_owner().post("/agents/$scout/suspension", because()).is(201);
    let lists = LISTS
        .iter()
        .flat_map(|(list, filters)| [format!("{list}?limit=1"), format!("{list}?{}", filters[0].0)]);
    let others = [
        "/agents",
        "/events",
        "/erasures",
        "/log/events",
        "/log/texts",
        "/actions/$call",
        "/runs/$run/verify",
        "/tasks/$run-task/verify",
    ];
    let times = format!("/receipts?since={0}&until={0}", world.now());
    for path in lists.chain(others.map(str::to_owned)).chain([
        times,
        format!("{receipt}/proof"),
        format!("{receipt}/verify"),
    ]) {
        world.by_owner().get(&path).is(200);
    }
    world.by_owner().post("/erasures", json!({"principal_id": "$scout", "reason": "Asked for"})).is(201);
    block_on(world.ledger().store().prune_idempotency_records(i64::MAX)).unwrap();
    assert_eq!(count(&world.expand("idempotency_records WHERE company_id = '$company'")), 0);

    let (queries, mut faults) = (sent.take(), Vec::new());
    for query in queries.iter().filter(|query| !query.sql.starts_with("PRAGMA")) {
        let plan = Plan::of(&world, query);
        let walks = plan.reads.iter().any(|read| read.is_a_walk() && !SMALL.contains(&&*read.table));
        // The first page of a whole list reads as many rows as it shows.
        let is_first_page = !plan.sorts && query.sql.contains("LIMIT") && !query.sql.contains(" AND ");
        if (walks && !is_first_page) || plan.sorts_a_range() {
            faults.push(format!("{}\n{plan:?}", query.sql));
        }
    }
    assert!(queries.len() > 70, "only {} queries were seen", queries.len());
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
