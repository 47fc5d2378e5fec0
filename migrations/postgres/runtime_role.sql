-- A role for `govledger serve` that can append events and erase their text, but can neither rewrite, delete
-- nor truncate them, nor drop the triggers that say so.
--
-- Run this as the owner of the tables after each `govledger migrate`. Then give the role to a login:
--     CREATE ROLE govledger LOGIN PASSWORD '...' IN ROLE govledger_runtime;

DO $$
DECLARE
    view_table text;
BEGIN
    IF to_regrole('govledger_runtime') IS NULL THEN
        CREATE ROLE govledger_runtime NOLOGIN;
    END IF;
    EXECUTE format('GRANT USAGE ON SCHEMA %I TO govledger_runtime', current_schema());
    FOR view_table IN
        SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND starts_with(tablename, 'view_')
    LOOP
        EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %I TO govledger_runtime', view_table);
    END LOOP;
END
$$;

GRANT SELECT ON schema_versions TO govledger_runtime;
GRANT SELECT, INSERT, UPDATE (text) ON events TO govledger_runtime;
GRANT SELECT, INSERT, UPDATE ON properties, heads, heartbeats, cursors, feed_seals TO govledger_runtime;
GRANT SELECT, INSERT, UPDATE, DELETE
    ON merkle_nodes, snapshots, idempotency_records, anchor_requests, index_tail, index_marks, index_runs, index_pages
    TO govledger_runtime;
GRANT SELECT, INSERT, DELETE ON passes TO govledger_runtime;
