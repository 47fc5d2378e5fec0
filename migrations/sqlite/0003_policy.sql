-- The seal of each row of `view_feed`. It covers `previous_id`, the row before, so that a gap shows too.
-- Seals that are missing are made again from the log.
CREATE TABLE feed_seals (
    company_id  TEXT NOT NULL,
    id          TEXT NOT NULL,
    previous_id TEXT NOT NULL,
    seal        BLOB NOT NULL,
    PRIMARY KEY (company_id, id)
) WITHOUT ROWID;

-- A server that lacks a company's anchor asks the running ones for theirs. `id` is a random number of the one
-- that asks. `body` is empty until another answers, under a seal that covers that number.
CREATE TABLE anchor_requests (
    company_id TEXT NOT NULL,
    id         TEXT NOT NULL,
    seal       BLOB NOT NULL,
    body       BLOB NOT NULL,
    PRIMARY KEY (company_id, id)
) WITHOUT ROWID;

ALTER TABLE cursors ADD COLUMN seal BLOB;

-- What rules version 2 adds to the views. No event of version 1 gives these columns a value.

ALTER TABLE view_actions ADD COLUMN rule_ids TEXT;

ALTER TABLE view_approvals ADD COLUMN rule_ids TEXT;
ALTER TABLE view_approvals ADD COLUMN approvers TEXT;
ALTER TABLE view_approvals ADD COLUMN approved_by TEXT;
ALTER TABLE view_approvals ADD COLUMN expiry_reason TEXT;

ALTER TABLE view_standing_approvals ADD COLUMN free_arguments TEXT;
ALTER TABLE view_standing_approvals ADD COLUMN expiry_reason TEXT;

ALTER TABLE view_actions ADD COLUMN overrun INTEGER;
ALTER TABLE view_delegations ADD COLUMN overrun INTEGER;

ALTER TABLE view_tokens ADD COLUMN invitation INTEGER;
ALTER TABLE view_tokens ADD COLUMN sign_in INTEGER;
