\set ON_ERROR_STOP on
-- A role for `govledger serve` that can append events and erase their text, but can neither rewrite, delete
-- nor truncate them, nor drop the triggers that say so.
--
-- `govledger migrate` runs this in a database that uses the role. To start using it in another, run it with `psql`, as
-- the owner of the tables or as an administrator. Then give the role to a login:
--     CREATE ROLE govledger LOGIN PASSWORD '...' IN ROLE govledger_runtime;

DO $$
DECLARE
    caller name := current_user;
    tables_owner name;
    tables_schema name;
    is_borrowed boolean := false;
    table_name name;
    rights text;
BEGIN
    SELECT pg_get_userbyid(relowner), nspname INTO tables_owner, tables_schema
        FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE pg_class.oid = to_regclass('heads');
    IF NOT FOUND THEN
        RAISE 'the database % has no tables of govledger; run `govledger migrate` first', current_database();
    END IF;

    IF to_regrole('govledger_runtime') IS NULL THEN
        BEGIN
            CREATE ROLE govledger_runtime NOLOGIN;
        EXCEPTION WHEN insufficient_privilege THEN
            RAISE '% may not create roles; have an administrator run `CREATE ROLE govledger_runtime`, then run this again',
                caller;
        END;
    END IF;

    -- Only the owner can give rights on its tables. An administrator who is no superuser joins that role meanwhile.
    BEGIN
        EXECUTE format('SET LOCAL ROLE %I', tables_owner);
    EXCEPTION WHEN insufficient_privilege THEN
        BEGIN
            EXECUTE format('GRANT %I TO %I', tables_owner, caller);
        EXCEPTION WHEN insufficient_privilege THEN
            RAISE '% may not give rights on the tables of %; run this as their owner', caller, tables_owner;
        END;
        is_borrowed := true;
        EXECUTE format('SET LOCAL ROLE %I', tables_owner);
    END;

    -- Two grants on one table at once would fail, so they take turns.
    EXECUTE format('LOCK TABLE %I.schema_versions IN SHARE ROW EXCLUSIVE MODE', tables_schema);
    IF NOT has_schema_privilege('govledger_runtime', tables_schema, 'USAGE') THEN
        EXECUTE format('GRANT USAGE ON SCHEMA %I TO govledger_runtime', tables_schema);
    END IF;
    FOR table_name IN SELECT tablename FROM pg_tables WHERE schemaname = tables_schema AND tableowner = tables_owner LOOP
        rights := CASE
            WHEN table_name = 'schema_versions' THEN 'SELECT'
            WHEN table_name = 'events' THEN 'SELECT, INSERT, UPDATE (text)'
            WHEN table_name = 'passes' THEN 'SELECT, INSERT, DELETE'
            WHEN table_name IN ('properties', 'heads', 'heartbeats', 'cursors', 'feed_seals') THEN 'SELECT, INSERT, UPDATE'
            WHEN starts_with(table_name, 'view_') OR table_name IN ('merkle_nodes', 'snapshots', 'idempotency_records',
                'anchor_requests', 'index_tail', 'index_marks', 'index_runs', 'index_pages')
                THEN 'SELECT, INSERT, UPDATE, DELETE'
        END;
        CONTINUE WHEN rights IS NULL;
        EXECUTE format('GRANT %s ON %I.%I TO govledger_runtime', rights, tables_schema, table_name);
    END LOOP;

    EXECUTE format('SET LOCAL ROLE %I', caller);
    IF NOT has_schema_privilege('govledger_runtime', tables_schema, 'USAGE') THEN
        RAISE 'govledger_runtime may not use the schema %; have its owner grant USAGE on it, then run this again',
            tables_schema;
    END IF;
    IF is_borrowed THEN
        EXECUTE format('REVOKE %I FROM %I', tables_owner, caller);
    END IF;
END
$$;
