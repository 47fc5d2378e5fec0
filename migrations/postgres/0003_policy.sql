-- What rules version 2 adds to the views. No event of version 1 gives these columns a value.

ALTER TABLE view_actions ADD COLUMN rule_ids TEXT;

ALTER TABLE view_approvals ADD COLUMN rule_ids TEXT;
ALTER TABLE view_approvals ADD COLUMN approvers TEXT;
ALTER TABLE view_approvals ADD COLUMN approved_by TEXT;
ALTER TABLE view_approvals ADD COLUMN expiry_reason TEXT;

ALTER TABLE view_standing_approvals ADD COLUMN free_arguments TEXT;
ALTER TABLE view_standing_approvals ADD COLUMN expiry_reason TEXT;

ALTER TABLE view_actions ADD COLUMN overrun BIGINT;
ALTER TABLE view_delegations ADD COLUMN overrun BIGINT;
