-- The layout in which a commit only appends. In the same transaction, govledger then packs the rows of
-- `old_events` into `events`, indexes them, compares the two tables and drops the old one.

-- The rows that each event has are keyed by one integer: the `base` of its company, a multiple of 2^40, plus its `seq`.
CREATE TABLE logs (
    company_id TEXT PRIMARY KEY,
    base       INTEGER NOT NULL UNIQUE
) WITHOUT ROWID;

INSERT INTO logs
SELECT company_id, (row_number() OVER (ORDER BY company_id) - 1) << 40
FROM (SELECT company_id FROM heads UNION SELECT company_id FROM events);

DROP INDEX IF EXISTS events_by_id;
DROP INDEX IF EXISTS events_by_time;
DROP INDEX IF EXISTS events_by_action;
DROP INDEX IF EXISTS events_by_actor;
DROP INDEX IF EXISTS events_by_subject;
DROP INDEX IF EXISTS events_by_correlation;
DROP INDEX IF EXISTS events_denied;
DROP INDEX IF EXISTS events_by_family;
DROP TRIGGER IF EXISTS events_refuse_update;
DROP TRIGGER IF EXISTS events_refuse_delete;
DROP TRIGGER IF EXISTS events_refuse_replace;

-- Without this, a user's own view would follow the table to its new name.
PRAGMA legacy_alter_table = ON;
ALTER TABLE events RENAME TO old_events;
ALTER TABLE feed_seals RENAME TO old_feed_seals;
ALTER TABLE idempotency_records RENAME TO old_idempotency_records;
PRAGMA legacy_alter_table = OFF;

-- `body` is the event and `text` its text record, both packed. `at` repeats its time, and is never trusted.
CREATE TABLE events (
    key  INTEGER PRIMARY KEY,
    seq  INTEGER AS (key & 0xffffffffff),
    at   INTEGER NOT NULL,
    hash BLOB NOT NULL,
    body BLOB NOT NULL,
    text BLOB
);

CREATE TRIGGER events_refuse_update BEFORE UPDATE ON events
WHEN NEW.text IS NOT NULL OR (NEW.key, NEW.at, NEW.hash, NEW.body) IS NOT (OLD.key, OLD.at, OLD.hash, OLD.body)
BEGIN
    SELECT RAISE(ABORT, 'events are append-only');
END;

CREATE TRIGGER events_refuse_delete BEFORE DELETE ON events
BEGIN
    SELECT RAISE(ABORT, 'events are append-only');
END;

-- REPLACE removes the old row without running the trigger above.
CREATE TRIGGER events_refuse_replace BEFORE INSERT ON events
WHEN EXISTS (SELECT 1 FROM events WHERE key = NEW.key)
BEGIN
    SELECT RAISE(ROLLBACK, 'events are append-only');
END;

-- The index of events. A commit appends the terms of its events to the tail, under the `seq` of the last.
CREATE TABLE index_tail (
    key   INTEGER PRIMARY KEY,
    terms BLOB
);

-- The tail has been sorted into runs up to this event. The row is also the lock of the company's runs.
CREATE TABLE index_marks (
    company_id     TEXT PRIMARY KEY,
    sorted_through INTEGER NOT NULL
) WITHOUT ROWID;

-- A run is a sorted list of terms and sequences. One with a `target` is being merged into that run.
CREATE TABLE index_runs (
    company_id TEXT NOT NULL,
    run        INTEGER NOT NULL,
    level      INTEGER NOT NULL,
    target     INTEGER,
    PRIMARY KEY (company_id, run)
) WITHOUT ROWID;

CREATE TABLE index_pages (
    company_id TEXT NOT NULL,
    run        INTEGER NOT NULL,
    last_entry BLOB NOT NULL,
    entries    BLOB NOT NULL,
    PRIMARY KEY (company_id, run, last_entry)
);

-- The rows of `view_actions`, under the key of the event that authorized each. An id is 16 bytes, and so is a list
-- of one id. A time is microseconds.
CREATE TABLE actions (
    key                  INTEGER PRIMARY KEY,
    id                   BLOB,
    agent_id             BLOB,
    run_id               BLOB,
    action_type          TEXT,
    resource             TEXT,
    class                TEXT,
    status               TEXT,
    amount               INTEGER,
    delegation_chain     BLOB,
    policy_revision      INTEGER,
    would_deny           INTEGER,
    approval_id          BLOB,
    standing_approval_id BLOB,
    authorized_at        INTEGER,
    settled_at           INTEGER,
    rule_ids             BLOB,
    overrun              INTEGER
);

INSERT OR IGNORE INTO actions
SELECT
    base + resource_seq,
    unhex(id, '-'),
    unhex(agent_id, '-'),
    unhex(run_id, '-'),
    action_type,
    resource,
    class,
    status,
    amount,
    iif(length(delegation_chain) = 40, unhex(delegation_chain, '["-]'), delegation_chain),
    policy_revision,
    would_deny,
    unhex(approval_id, '-'),
    unhex(standing_approval_id, '-'),
    unixepoch(substr(authorized_at, 1, 19)) * 1000000 + substr(authorized_at, 21, 6),
    unixepoch(substr(settled_at, 1, 19)) * 1000000 + substr(settled_at, 21, 6),
    iif(length(rule_ids) = 40, unhex(rule_ids, '["-]'), rule_ids),
    overrun
FROM view_actions JOIN logs USING (company_id)
WHERE typeof(resource_seq) = 'integer' AND resource_seq BETWEEN 1 AND 0xffffffffff
ORDER BY company_id, id;

CREATE INDEX actions_by_status ON actions (status);

DROP TABLE view_actions;

CREATE VIEW view_actions AS
SELECT
    company_id,
    CAST(nullif(lower(printf('%.8s-%.4s-%.4s-%.4s-%s', hex(id), hex(substr(id, 5)),
        hex(substr(id, 7)), hex(substr(id, 9)), hex(substr(id, 11)))), '----') AS TEXT) AS id,
    CAST(nullif(lower(printf('%.8s-%.4s-%.4s-%.4s-%s', hex(agent_id), hex(substr(agent_id, 5)),
        hex(substr(agent_id, 7)), hex(substr(agent_id, 9)), hex(substr(agent_id, 11)))), '----') AS TEXT) AS agent_id,
    CAST(nullif(lower(printf('%.8s-%.4s-%.4s-%.4s-%s', hex(run_id), hex(substr(run_id, 5)),
        hex(substr(run_id, 7)), hex(substr(run_id, 9)), hex(substr(run_id, 11)))), '----') AS TEXT) AS run_id,
    action_type,
    CAST(key - base AS INTEGER) AS resource_seq,
    resource,
    class,
    status,
    amount,
    CAST(CASE typeof(delegation_chain) WHEN 'blob' THEN
        '["' || lower(printf('%.8s-%.4s-%.4s-%.4s-%s', hex(delegation_chain), hex(substr(delegation_chain, 5)),
        hex(substr(delegation_chain, 7)), hex(substr(delegation_chain, 9)), hex(substr(delegation_chain, 11)))) || '"]'
        ELSE delegation_chain END AS TEXT) AS delegation_chain,
    policy_revision,
    would_deny,
    CAST(nullif(lower(printf('%.8s-%.4s-%.4s-%.4s-%s', hex(approval_id), hex(substr(approval_id, 5)),
        hex(substr(approval_id, 7)), hex(substr(approval_id, 9)), hex(substr(approval_id, 11)))), '----') AS TEXT) AS approval_id,
    CAST(nullif(lower(printf('%.8s-%.4s-%.4s-%.4s-%s', hex(standing_approval_id), hex(substr(standing_approval_id, 5)),
        hex(substr(standing_approval_id, 7)), hex(substr(standing_approval_id, 9)), hex(substr(standing_approval_id, 11)))), '----') AS TEXT) AS standing_approval_id,
    CAST(strftime('%Y-%m-%dT%H:%M:%S', authorized_at / 1000000, 'unixepoch')
        || printf('.%06dZ', authorized_at % 1000000) AS TEXT) AS authorized_at,
    CAST(strftime('%Y-%m-%dT%H:%M:%S', settled_at / 1000000, 'unixepoch')
        || printf('.%06dZ', settled_at % 1000000) AS TEXT) AS settled_at,
    CAST(CASE typeof(rule_ids) WHEN 'blob' THEN
        '["' || lower(printf('%.8s-%.4s-%.4s-%.4s-%s', hex(rule_ids), hex(substr(rule_ids, 5)),
        hex(substr(rule_ids, 7)), hex(substr(rule_ids, 9)), hex(substr(rule_ids, 11)))) || '"]'
        ELSE rule_ids END AS TEXT) AS rule_ids,
    overrun
FROM logs JOIN actions ON key BETWEEN base AND base + 0xffffffffff;

-- The members of a group of more than 1,000 are not in its row. Each has one `user_id`.
UPDATE view_groups SET members = NULL
    WHERE length(members) - length(replace(members, 'user_id', '')) > 1000 * length('user_id');

-- To reach a column, SQLite reads all that come before it. No list reads a copy of text, so where one can be large
-- the copies move to the end of the row.
PRAGMA legacy_alter_table = ON;
ALTER TABLE view_approvals RENAME TO old_view_approvals;
ALTER TABLE view_tasks RENAME TO old_view_tasks;
ALTER TABLE view_review_deliveries RENAME TO old_view_review_deliveries;
ALTER TABLE view_run_events RENAME TO old_view_run_events;
PRAGMA legacy_alter_table = OFF;

CREATE TABLE view_approvals (
    company_id            TEXT NOT NULL,
    id                    TEXT NOT NULL,
    kind                  TEXT,
    status                TEXT,
    action_type           TEXT,
    class                 TEXT,
    risk_level            TEXT,
    risk_domain_seq       INTEGER,
    subject_seq           INTEGER,
    required_authority    TEXT,
    amount                INTEGER,
    has_resource          INTEGER,
    run_id                TEXT,
    policy_revision       INTEGER,
    requested_by          TEXT,
    requested_at          TEXT,
    expires_at            TEXT,
    subject_digest        TEXT,
    request_digest        TEXT,
    presentation_digest   TEXT,
    presentation_revision INTEGER,
    presentation_seq      INTEGER,
    decision_contract     TEXT,
    decided_by            TEXT,
    decided_at            TEXT,
    reason_seq            INTEGER,
    consumed_at           TEXT,
    standing_approval_id  TEXT,
    rule_ids              TEXT,
    approvers             TEXT,
    approved_by           TEXT,
    expiry_reason         TEXT,
    risk_domain           TEXT,
    subject               TEXT,
    presentation          TEXT,
    reason                TEXT,
    PRIMARY KEY (company_id, id)
);

INSERT INTO view_approvals
SELECT
    company_id, id, kind, status, action_type, class, risk_level, risk_domain_seq, subject_seq, required_authority,
    amount, has_resource, run_id, policy_revision, requested_by, requested_at, expires_at, subject_digest,
    request_digest, presentation_digest, presentation_revision, presentation_seq, decision_contract, decided_by,
    decided_at, reason_seq, consumed_at, standing_approval_id, rule_ids, approvers, approved_by, expiry_reason,
    risk_domain, subject, presentation, reason
FROM old_view_approvals;

DROP TABLE old_view_approvals;

CREATE INDEX view_approvals_by_status ON view_approvals (company_id, status, id);
CREATE INDEX view_approvals_by_requester ON view_approvals (company_id, requested_by, id);

CREATE TABLE view_tasks (
    company_id          TEXT NOT NULL,
    id                  TEXT NOT NULL,
    title_seq           INTEGER,
    context_seq         INTEGER,
    state               TEXT,
    agent_id            TEXT,
    priority            INTEGER,
    version             INTEGER,
    aggregate_versions  TEXT,
    terminal_generation INTEGER,
    created_by          TEXT,
    created_at          TEXT,
    updated_at          TEXT,
    title               TEXT,
    context             TEXT,
    PRIMARY KEY (company_id, id)
);

INSERT INTO view_tasks
SELECT
    company_id, id, title_seq, context_seq, state, agent_id, priority, version, aggregate_versions,
    terminal_generation, created_by, created_at, updated_at, title, context
FROM old_view_tasks;

DROP TABLE old_view_tasks;

CREATE INDEX view_tasks_by_agent ON view_tasks (company_id, agent_id, id);

CREATE TABLE view_review_deliveries (
    company_id   TEXT NOT NULL,
    id           TEXT NOT NULL,
    task_id      TEXT,
    reviewer_id  TEXT,
    summary_seq  INTEGER,
    delivered_by TEXT,
    delivered_at TEXT,
    summary      TEXT,
    PRIMARY KEY (company_id, id)
);

INSERT INTO view_review_deliveries
SELECT
    company_id, id, task_id, reviewer_id, summary_seq, delivered_by, delivered_at, summary
FROM old_view_review_deliveries;

DROP TABLE old_view_review_deliveries;

CREATE INDEX view_review_deliveries_by_task ON view_review_deliveries (company_id, task_id, id);

CREATE TABLE view_run_events (
    company_id  TEXT NOT NULL,
    id          TEXT NOT NULL,
    run_id      TEXT,
    type_seq    INTEGER,
    payload_seq INTEGER,
    recorded_by TEXT,
    recorded_at TEXT,
    type        TEXT,
    payload     TEXT,
    PRIMARY KEY (company_id, id)
);

INSERT INTO view_run_events
SELECT
    company_id, id, run_id, type_seq, payload_seq, recorded_by, recorded_at, type, payload
FROM old_view_run_events;

DROP TABLE old_view_run_events;

CREATE INDEX view_run_events_by_run ON view_run_events (company_id, run_id, id);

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

-- As before, with ids of 16 bytes.
CREATE TABLE feed_seals (
    company_id  BLOB NOT NULL,
    id          BLOB NOT NULL,
    previous_id BLOB NOT NULL,
    seal        BLOB NOT NULL,
    PRIMARY KEY (company_id, id)
) WITHOUT ROWID;

INSERT OR IGNORE INTO feed_seals
SELECT unhex(company_id, '-'), unhex(id, '-'), unhex(previous_id, '-'), seal FROM old_feed_seals;

DROP TABLE old_feed_seals;

-- Sealed answers to requests that had an Idempotency-Key, in the order of their making.
CREATE TABLE idempotency_records (
    number     INTEGER PRIMARY KEY,
    company_id TEXT NOT NULL,
    id         TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    seal       BLOB NOT NULL,
    body       BLOB NOT NULL
);

INSERT INTO idempotency_records SELECT NULL, company_id, id, expires_at, seal, body FROM old_idempotency_records;

DROP TABLE old_idempotency_records;

CREATE INDEX idempotency_records_by_expiry ON idempotency_records (expires_at);

-- The first eight bytes of each record's id, up to the property `idempotency_indexed_through`. The server has the
-- later ones in memory, and writes them in bulk.
CREATE TABLE idempotency_index (
    prefix INTEGER NOT NULL,
    number INTEGER NOT NULL,
    PRIMARY KEY (prefix, number)
) WITHOUT ROWID;
