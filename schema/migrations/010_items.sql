-- Facts -----------------------------------------------------------------------------------------

-- One for each `usage import` that brought something new.
CREATE TABLE usage_import (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  path TEXT NOT NULL,
  digest INTEGER NOT NULL,       -- Of the file's bytes.
  is_report INTEGER NOT NULL,    -- A file system's, and not a CSV file.
  set_by TEXT NOT NULL,
  set_at INTEGER NOT NULL
);

-- Of an owner's rows for one day, the last that is reliable stands. The others are kept for
-- `forget` to fall back on.
CREATE TABLE reading (
  item TEXT NOT NULL,
  date TEXT NOT NULL,
  owner_kind TEXT NOT NULL,
  owner TEXT NOT NULL,
  import_id INTEGER NOT NULL,
  user_group TEXT NOT NULL,      -- Of an owner who is a user, at the import.
  used_bytes INTEGER,            -- NULL if the file system marked it as unreliable.
  quota_bytes INTEGER,
  files INTEGER,
  PRIMARY KEY (item, date, owner_kind, owner, import_id)
) WITHOUT ROWID;

-- Who fills each fileset, by an item's latest report. It is shown, and not billed.
CREATE TABLE user_share (
  item TEXT NOT NULL,
  account TEXT NOT NULL,
  user TEXT NOT NULL,
  date TEXT NOT NULL,
  import_id INTEGER NOT NULL,
  used_bytes INTEGER NOT NULL,
  files INTEGER,
  PRIMARY KEY (item, account, user)
) WITHOUT ROWID;

-- Rows that differ only in their import are one amount.
CREATE TABLE amount (
  item TEXT NOT NULL,
  date TEXT NOT NULL,
  owner_kind TEXT NOT NULL,
  owner TEXT NOT NULL,
  quantity TEXT NOT NULL,        -- An exact decimal.
  repetition INTEGER NOT NULL,   -- How many equal amounts came before it in its file.
  import_id INTEGER NOT NULL,
  user_group TEXT NOT NULL,
  PRIMARY KEY (item, date, owner_kind, owner, quantity, repetition, import_id)
) WITHOUT ROWID;

-- A row for each stretch in which a reservation stayed the same. PBS's are derived from `event`.
CREATE TABLE reservation (
  cluster_id INTEGER NOT NULL,
  id TEXT NOT NULL,
  begin_time INTEGER NOT NULL,
  end_time INTEGER NOT NULL,     -- As planned, while it lasts.
  name TEXT NOT NULL,
  hosts TEXT NOT NULL,
  node_count INTEGER,
  core_count INTEGER,
  accounts TEXT NOT NULL,        -- A JSON array.
  user TEXT NOT NULL,
  user_group TEXT NOT NULL,
  is_maintenance INTEGER NOT NULL,
  source_id INTEGER NOT NULL,
  PRIMARY KEY (cluster_id, id, begin_time)
) WITHOUT ROWID;

CREATE TABLE outage (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  cluster_id INTEGER,            -- NULL for all.
  hosts TEXT NOT NULL,           -- Empty for all.
  begin_time INTEGER NOT NULL,
  end_time INTEGER,              -- NULL while it lasts.
  core_count INTEGER,            -- If the scheduler says.
  reason TEXT NOT NULL,
  source_id INTEGER,             -- NULL if an administrator added it.
  set_by TEXT,
  set_at INTEGER
);
CREATE UNIQUE INDEX reported_outage ON outage (source_id, hosts, begin_time)
  WHERE source_id IS NOT NULL;

ALTER TABLE rate ADD COLUMN item TEXT NOT NULL DEFAULT '';

-- What a waiver of an item's use covers. An empty payer or name stands for all.
CREATE TABLE decided_item (
  decision_id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,            -- Of a reservation.
  from_date TEXT NOT NULL,
  to_date TEXT NOT NULL
);

ALTER TABLE run ADD COLUMN reservation TEXT;
ALTER TABLE running_run ADD COLUMN reservation TEXT;
ALTER TABLE queued_job ADD COLUMN reservation TEXT NOT NULL DEFAULT '';
CREATE INDEX reserved_run ON run (end_time) WHERE reservation IS NOT NULL;

-- The runs that sacct has given so far do not name their reservation. So reservations count from
-- here on, until `--since` asks for both again.
ALTER TABLE export_cursor ADD COLUMN reservations_from INTEGER NOT NULL DEFAULT 0;
ALTER TABLE export_cursor ADD COLUMN reservations_until INTEGER NOT NULL DEFAULT 0;
UPDATE export_cursor SET reservations_from = asked_until, reservations_until = asked_until;

ALTER TABLE node_size ADD COLUMN until INTEGER;         -- When it left.
ALTER TABLE listed_host ADD COLUMN listed_at INTEGER;   -- NULL if it was in the first list.
ALTER TABLE listed_host ADD COLUMN until INTEGER;

-- The scheduler's list now gives the sizes that nothing else does.
INSERT OR IGNORE INTO pending_prices
SELECT begin_time / 86400 FROM day_charge
WHERE EXISTS (SELECT 1 FROM listed_host)
  AND terms_id IN (SELECT id FROM terms WHERE flags & (64 | 1048576));

ALTER TABLE invoice_line ADD COLUMN named_item TEXT NOT NULL DEFAULT '';
ALTER TABLE invoice_line ADD COLUMN read_days INTEGER;
ALTER TABLE invoice_line ADD COLUMN carried_days INTEGER;

-- Derived ---------------------------------------------------------------------------------------

CREATE TABLE pending_item (item TEXT, date TEXT, PRIMARY KEY (date, item)) WITHOUT ROWID;

-- What each payer is charged for an item on a day. See ItemCharge, and `terms` and `charge`.
CREATE TABLE item_charge (
  item TEXT NOT NULL,
  date TEXT NOT NULL,
  payer TEXT NOT NULL,
  part INTEGER NOT NULL,
  name TEXT, rate_id INTEGER, waiver_id INTEGER, status INTEGER, flags INTEGER, payer_class TEXT,
  faults TEXT, read_days INTEGER, carried_days INTEGER, unread_days INTEGER, quota_days INTEGER,
  uses INTEGER, core_s INTEGER, idle_core_s INTEGER, used_bytes, quota_bytes, quantity_parts,
  result0, result1, result2, result3, result4, result5,
  PRIMARY KEY (item, date, payer, part)
) WITHOUT ROWID;

-- Their sums, with a month as the date. Each reconcile makes a month's invoices from these.
CREATE TABLE item_month (
  item TEXT NOT NULL,
  date TEXT NOT NULL,
  payer TEXT NOT NULL,
  part INTEGER NOT NULL,
  name TEXT, rate_id INTEGER, waiver_id INTEGER, status INTEGER, flags INTEGER, payer_class TEXT,
  faults TEXT, read_days INTEGER, carried_days INTEGER, unread_days INTEGER, quota_days INTEGER,
  uses INTEGER, core_s INTEGER, idle_core_s INTEGER, used_bytes, quota_bytes, quantity_parts,
  result0, result1, result2, result3, result4, result5,
  PRIMARY KEY (date, item, payer, part)
) WITHOUT ROWID;

-- Derived while their invoice's month is open, and facts from when it is closed. -----------------

-- An item's day is billed in its own month, and anew in each month that adjusts it.
CREATE TABLE billed_item_day (item TEXT, date TEXT, invoice_month TEXT,
                              PRIMARY KEY (date, item, invoice_month)) WITHOUT ROWID;

-- That day's rows of `item_charge`, as they were when the invoice's month was closed.
CREATE TABLE billed_item (
  invoice_month TEXT NOT NULL,
  item TEXT NOT NULL,
  date TEXT NOT NULL,
  payer TEXT NOT NULL,
  part INTEGER NOT NULL,
  name TEXT, rate_id INTEGER, waiver_id INTEGER, status INTEGER, flags INTEGER, payer_class TEXT,
  faults TEXT, read_days INTEGER, carried_days INTEGER, unread_days INTEGER, quota_days INTEGER,
  uses INTEGER, core_s INTEGER, idle_core_s INTEGER, used_bytes, quota_bytes, quantity_parts,
  result0, result1, result2, result3, result4, result5,
  PRIMARY KEY (invoice_month, item, date, payer, part)
) WITHOUT ROWID;
