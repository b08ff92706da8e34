-- Facts -----------------------------------------------------------------------------------------

ALTER TABLE unit_grant RENAME TO old_unit_grant;
CREATE TABLE unit_grant (
  id INTEGER PRIMARY KEY,
  payer TEXT NOT NULL,
  unit TEXT NOT NULL,
  amount TEXT NOT NULL,
  period_months INTEGER NOT NULL,  -- 0 if it is given only once.
  hard INTEGER NOT NULL,
  overdraft TEXT NOT NULL,         -- Or 'unlimited'.
  note TEXT NOT NULL,
  from_date TEXT NOT NULL,
  to_date TEXT NOT NULL,
  set_by TEXT NOT NULL,
  set_at INTEGER NOT NULL,
  removed_by TEXT,
  removed_at INTEGER,
  removed_reason TEXT,
  carry INTEGER NOT NULL,
  shared INTEGER NOT NULL,
  used_before TEXT NOT NULL,
  transfer_id INTEGER              -- The decision that gave it.
);
INSERT INTO unit_grant SELECT *, 0, 0, '0', NULL FROM old_unit_grant;
DROP TABLE old_unit_grant;

-- What a decision of the kind adjust, transfer or extend does to a grant.
CREATE TABLE grant_entry (
  decision_id INTEGER PRIMARY KEY,
  grant_id INTEGER NOT NULL,
  date TEXT NOT NULL,
  amount TEXT NOT NULL,          -- Negative if units are taken.
  to_date TEXT NOT NULL          -- Of an extension.
);

CREATE TABLE use_limit (
  id INTEGER PRIMARY KEY,
  payer TEXT NOT NULL,
  user TEXT NOT NULL,            -- Empty for all of the payer's.
  unit TEXT NOT NULL,
  amount TEXT NOT NULL,
  period_months INTEGER NOT NULL,
  from_date TEXT NOT NULL,
  to_date TEXT NOT NULL,
  set_by TEXT NOT NULL,
  set_at INTEGER NOT NULL,
  removed_by TEXT,
  removed_at INTEGER,
  replaced_by INTEGER
);

-- The number with the site's prefix, as the invoice shows it. NULL if that is just the number.
ALTER TABLE invoice_number ADD COLUMN reference TEXT;

-- The grants, entries and prices that stood when a month was last closed. With them, an adjustment
-- can be split by cause.
CREATE TABLE billed_with (kind TEXT NOT NULL, id INTEGER NOT NULL,
                          PRIMARY KEY (kind, id)) WITHOUT ROWID;
WITH closing AS (SELECT max(made_at) AS time FROM decision WHERE kind = 'close')
INSERT INTO billed_with
SELECT 'grant', id FROM unit_grant, closing WHERE set_at <= time AND ifnull(removed_at > time, 1)
UNION ALL
SELECT 'price', id FROM unit_price, closing WHERE set_at <= time AND ifnull(removed_at > time, 1);

-- Derived ---------------------------------------------------------------------------------------

-- As day_use, for each user who has a limit.
CREATE TABLE user_use (
  user TEXT NOT NULL,
  date TEXT NOT NULL,
  payer TEXT NOT NULL,
  unit TEXT NOT NULL,
  payer_class TEXT NOT NULL,
  parts NOT NULL,
  PRIMARY KEY (user, date, payer, unit, payer_class)
) WITHOUT ROWID;
CREATE INDEX user_use_by_date ON user_use (date);

-- Where the ledgers stood at the end of a month, so that they can go on from there. See KeptDraw.
-- Each month that is kept has a row without a payer or a unit.
CREATE TABLE ledger_month (
  payer TEXT NOT NULL,
  month TEXT NOT NULL,
  grant_id INTEGER NOT NULL,
  period TEXT NOT NULL,
  unit TEXT NOT NULL,
  covered NOT NULL,
  unbilled NOT NULL,
  invoiced NOT NULL,
  invoiced_earlier NOT NULL,
  PRIMARY KEY (month, payer, grant_id, period, unit)
) WITHOUT ROWID;

ALTER TABLE allocation ADD COLUMN granted REAL NOT NULL DEFAULT 0;
UPDATE allocation SET granted = (SELECT amount FROM unit_grant WHERE id = grant_id);
