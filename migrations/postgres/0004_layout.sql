-- The layout in which a commit only appends. In the same transaction, govledger then packs the rows of
-- `old_events` into `events`, indexes them, compares the two tables and drops the old one.

-- A view on the old table would stop that last step, so it is named before the work.
DO $$
DECLARE
    views TEXT := (SELECT string_agg(DISTINCT ev_class::regclass::TEXT, ', ')
        FROM pg_depend JOIN pg_rewrite ON pg_rewrite.oid = objid
        WHERE classid = 'pg_rewrite'::regclass AND refobjid = 'events'::regclass);
BEGIN
    IF views IS NOT NULL THEN
        RAISE 'the table `events` changes its layout, so first drop the views that read it: %', views;
    END IF;
END $$;

DROP INDEX IF EXISTS events_by_id;
DROP INDEX IF EXISTS events_by_time;
DROP INDEX IF EXISTS events_by_action;
DROP INDEX IF EXISTS events_by_actor;
DROP INDEX IF EXISTS events_by_subject;
DROP INDEX IF EXISTS events_by_correlation;
DROP INDEX IF EXISTS events_denied;
DROP INDEX IF EXISTS events_by_family;

ALTER TABLE events RENAME TO old_events;
ALTER INDEX events_pkey RENAME TO old_events_pkey;

-- `body` is the event and `text` its text record, both packed. `at` repeats its time, and is never trusted.
CREATE TABLE events (
    company_id UUID NOT NULL,
    seq        BIGINT NOT NULL,
    at         BIGINT NOT NULL,
    hash       BYTEA NOT NULL,
    body       BYTEA NOT NULL,
    text       BYTEA,
    PRIMARY KEY (company_id, seq)
);

CREATE TRIGGER events_refuse_update BEFORE UPDATE ON events FOR EACH ROW
WHEN (NEW.text IS NOT NULL
    OR (NEW.company_id, NEW.seq, NEW.at, NEW.hash, NEW.body)
    IS DISTINCT FROM (OLD.company_id, OLD.seq, OLD.at, OLD.hash, OLD.body))
EXECUTE FUNCTION refuse_rewrite();

CREATE TRIGGER events_refuse_delete BEFORE DELETE OR TRUNCATE ON events FOR EACH STATEMENT
EXECUTE FUNCTION refuse_rewrite();

-- The index of events. A commit appends the terms of its events to the tail, under the `seq` of the last.
CREATE TABLE index_tail (
    company_id UUID NOT NULL,
    seq        BIGINT NOT NULL,
    terms      BYTEA NOT NULL,
    PRIMARY KEY (company_id, seq)
);

-- The tail has been sorted into runs up to this event. The row is also the lock of the company's runs.
CREATE TABLE index_marks (
    company_id     UUID PRIMARY KEY,
    sorted_through BIGINT NOT NULL
);

-- A run is a sorted list of terms and sequences. One with a `target` is being merged into that run.
CREATE TABLE index_runs (
    company_id UUID NOT NULL,
    run        BIGINT NOT NULL,
    level      BIGINT NOT NULL,
    target     BIGINT,
    PRIMARY KEY (company_id, run)
);

CREATE TABLE index_pages (
    company_id UUID NOT NULL,
    run        BIGINT NOT NULL,
    last_entry BYTEA NOT NULL,
    entries    BYTEA NOT NULL,
    PRIMARY KEY (company_id, run, last_entry)
);

-- Terms are hashes, which do not compress.
ALTER TABLE index_tail ALTER terms SET STORAGE PLAIN;
ALTER TABLE index_pages ALTER entries SET STORAGE PLAIN;

-- A call is keyed by the event that authorized it. Rows that do not fit that key were not written by govledger,
-- and `drift` reports the true ones as missing.
DELETE FROM view_actions WHERE resource_seq IS NULL;
DELETE FROM view_actions WHERE (company_id, resource_seq) IN
    (SELECT company_id, resource_seq FROM view_actions GROUP BY company_id, resource_seq HAVING count(*) > 1);
ALTER TABLE view_actions DROP CONSTRAINT view_actions_pkey;
ALTER TABLE view_actions ADD PRIMARY KEY (company_id, resource_seq);
CREATE INDEX view_actions_by_id ON view_actions (company_id, id);
CREATE INDEX view_actions_by_status ON view_actions (company_id, status, resource_seq);

-- The members of a group of more than 1,000 are not in its row. Each has one `user_id`.
UPDATE view_groups SET members = NULL
    WHERE length(members) - length(replace(members, 'user_id', '')) > 1000 * length('user_id');

-- Each filter of a list has an index.
CREATE INDEX view_tokens_by_holder ON view_tokens (company_id, principal_id, id);
CREATE INDEX view_tokens_by_minter ON view_tokens (company_id, original_minter_id, id);
CREATE INDEX view_tokens_by_status ON view_tokens (company_id, status, id);
CREATE INDEX view_tokens_by_expiry ON view_tokens (company_id, expires_at);
CREATE INDEX view_transfers_by_giver ON view_transfers (company_id, from_owner_id, id);
CREATE INDEX view_transfers_by_recipient ON view_transfers (company_id, to_owner_id, id);
CREATE INDEX view_transfers_by_status ON view_transfers (company_id, status, id);
CREATE INDEX view_approvals_by_kind ON view_approvals (company_id, kind, id);
CREATE INDEX view_approvals_by_run ON view_approvals (company_id, run_id, id);
CREATE INDEX view_tasks_by_state ON view_tasks (company_id, state, id);
CREATE INDEX view_tasks_by_creator ON view_tasks (company_id, created_by, id);
CREATE INDEX view_review_deliveries_by_reviewer ON view_review_deliveries (company_id, reviewer_id, id);
CREATE INDEX view_runs_by_status ON view_runs (company_id, status, id);
CREATE INDEX view_capabilities_by_run ON view_capabilities (company_id, run_id, id);
CREATE INDEX view_spend_by_agent ON view_spend (company_id, agent_id, id);
CREATE INDEX view_spend_by_run ON view_spend (company_id, run_id, id);
