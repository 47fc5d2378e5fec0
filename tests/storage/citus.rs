//! What `migrate` asks of Citus. The extension is not installed for the tests, so two functions and a catalog stand in
//! for it: they show which calls are made, and not that Citus accepts them.

use super::rig::*;
use crate::harness::Database;

const STAND_IN: &str = "
    CREATE TABLE pg_dist_partition (logicalrelid regclass UNIQUE, partmethod \"char\", beside text, was_emptied bool);
    CREATE FUNCTION create_distributed_table(it regclass, key text, colocate_with text) RETURNS void LANGUAGE plpgsql AS $$
    BEGIN
        ASSERT current_setting('citus.enable_unsafe_triggers') = 'on';
        ASSERT NOT EXISTS (SELECT FROM pg_index WHERE indrelid = it AND indisunique
            AND indkey[0] <> (SELECT attnum FROM pg_attribute WHERE attrelid = it AND attname = key));
        INSERT INTO pg_dist_partition VALUES (it, 'h', colocate_with, false);
    END $$;
    CREATE FUNCTION truncate_local_data_after_distributing_table(it regclass) RETURNS void LANGUAGE plpgsql AS $$
    BEGIN
        ASSERT NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = it AND tgname = 'events_refuse_delete');
        UPDATE pg_dist_partition SET was_emptied = true WHERE logicalrelid = it;
    END $$";

#[test]
#[ignore = "needs PostgreSQL"]
fn migrate_distributes_every_table_of_a_company_once_and_the_server_goes_on() {
    let mut world = scene(Database::postgres());
    assert!(!operate(&world.database, &["migrate"]).exits(0).stdout.contains("Citus"));
    world.database.sql(STAND_IN);
    for _ in 0..2 {
        operate(&world.database, &["migrate"]).exits(0).says("Citus has 34 tables distributed");
    }

    let of_companies =
        "SELECT table_name::text FROM information_schema.columns WHERE column_name = 'company_id' ORDER BY 1";
    let distributed =
        "SELECT logicalrelid::text COLLATE \"C\" FROM pg_dist_partition WHERE was_emptied ORDER BY 1";
    assert_eq!(world.sql(distributed), world.sql(of_companies));
    assert_eq!(
        world.sql("SELECT logicalrelid::text FROM pg_dist_partition WHERE beside <> 'heads'"),
        [["heads"]]
    );
    assert!(world.database.try_sql("TRUNCATE events").unwrap_err().to_string().contains("append-only"));

    // A server that finds Citus commits with plain statements, also where another has moved the head.
    world.restart();
    let (second, _folder) = second_server(&world);
    let send = |name: &str| try_command(&world, [&world.url, &second.url][name.len() % 2], name);
    holds_exactly(&world, &under_load(8, send, |load| load.goes_on_for(120)));
    is_sound(&world.database, &world);
}
