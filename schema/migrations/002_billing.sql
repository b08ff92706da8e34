-- Months are YYYY-MM and dates YYYY-MM-DD, in the database's time zone. Amounts are in the
-- currency's minor unit. An empty cluster, queue or date sets no limit.

-- Facts. Rows are marked as removed or revoked, and never deleted. ------------------------------

CREATE TABLE rate (
  id INTEGER PRIMARY KEY,
  from_date TEXT NOT NULL,
  to_date TEXT NOT NULL,
  cluster TEXT NOT NULL,
  queue TEXT NOT NULL,
  core_hour TEXT,                -- Prices are exact decimals.
  cpu_hour TEXT,
  gpu_hour TEXT,
  kwh TEXT,
  whole_node INTEGER NOT NULL,
  bill_estimates INTEGER NOT NULL,
  bill_unfinished INTEGER NOT NULL,
  set_by TEXT NOT NULL,
  set_at INTEGER NOT NULL,
  removed_by TEXT,
  removed_at INTEGER
);

CREATE TABLE payer_rule (
  id INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  payer TEXT NOT NULL,
  from_date TEXT NOT NULL,
  to_date TEXT NOT NULL,
  set_by TEXT NOT NULL,
  set_at INTEGER NOT NULL,
  removed_by TEXT,
  removed_at INTEGER
);

CREATE TABLE decision (
  id INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  payer TEXT NOT NULL,
  month TEXT NOT NULL,
  amount_minor INTEGER NOT NULL,
  reason TEXT NOT NULL,
  made_by TEXT NOT NULL,
  made_at INTEGER NOT NULL,
  revoked_by TEXT,
  revoked_at INTEGER,
  revoked_reason TEXT
);

CREATE TABLE decided_run (
  decision_id INTEGER NOT NULL,
  run_key TEXT NOT NULL,
  cluster TEXT NOT NULL,
  middle_time INTEGER NOT NULL,
  PRIMARY KEY (decision_id, run_key)
) WITHOUT ROWID;

-- Imported rows are facts, which a later import replaces. The others come from node records.
CREATE TABLE node_size (
  cluster TEXT NOT NULL,
  host TEXT NOT NULL,
  cores INTEGER NOT NULL,
  since INTEGER NOT NULL,
  imported INTEGER NOT NULL,
  PRIMARY KEY (host, cluster, imported, cores, since)
) WITHOUT ROWID;

-- Derived ---------------------------------------------------------------------------------------

-- What many runs' charges have in common. Closed invoices refer to these, so they stay.
CREATE TABLE terms (
  id INTEGER PRIMARY KEY,
  payer TEXT NOT NULL,
  rate_id INTEGER NOT NULL,      -- 0 for none.
  waiver_id INTEGER NOT NULL,    -- 0 for none.
  status INTEGER NOT NULL,       -- The view `charges` names these numbers and bits.
  cput_source INTEGER NOT NULL,
  energy_source INTEGER NOT NULL,
  flags INTEGER NOT NULL         -- The lowest four: that quantity is unknown, and stored as 0.
);

-- Each run's charge as of now. Empty until the first billing command.
CREATE TABLE charge (
  run_id INTEGER PRIMARY KEY,
  terms_id INTEGER NOT NULL,
  core_s INTEGER NOT NULL,
  cput_s INTEGER NOT NULL,
  gpu_s INTEGER NOT NULL,
  energy_j INTEGER NOT NULL,
  unbilled_estimate_s INTEGER NOT NULL
);
CREATE TRIGGER charge_goes_with_run AFTER DELETE ON run
BEGIN
  DELETE FROM charge WHERE run_id = old.id;
END;

-- Their sums by UTC day, so that a new day does not make a month's runs be read again.
CREATE TABLE day_charge (
  month TEXT NOT NULL,
  day INTEGER NOT NULL,
  terms_id INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  core_s INTEGER NOT NULL,
  cput_s INTEGER NOT NULL,
  gpu_s INTEGER NOT NULL,
  energy_j INTEGER NOT NULL,
  unbilled_estimate_s INTEGER NOT NULL,
  PRIMARY KEY (month, day, terms_id)
) WITHOUT ROWID;

-- Lets plain SQL, which knows no time zones, spread runs over days.
CREATE TABLE calendar_day (end_time INTEGER PRIMARY KEY, begin_time INTEGER NOT NULL,
                           date TEXT NOT NULL);

-- Derived while their month is open, and facts from when it is closed. ---------------------------

CREATE TABLE invoice (
  month TEXT NOT NULL,
  payer TEXT NOT NULL,
  total_minor INTEGER NOT NULL,
  PRIMARY KEY (month, payer)
) WITHOUT ROWID;

CREATE TABLE invoice_line (
  month TEXT NOT NULL,
  payer TEXT NOT NULL,
  line INTEGER NOT NULL,
  kind TEXT NOT NULL,
  for_month TEXT NOT NULL,
  topic TEXT NOT NULL,
  description TEXT NOT NULL,
  rate_id INTEGER,
  runs INTEGER,
  item TEXT,
  count INTEGER,                 -- Seconds or joules.
  price TEXT,
  amount_minor INTEGER,
  PRIMARY KEY (month, payer, line)
) WITHOUT ROWID;
CREATE INDEX adjustment_line ON invoice_line (for_month) WHERE for_month <> month;

-- The runs behind closed invoices and adjustments. What stands billed for a run is its last row of
-- a closed month, unless that is a reversal.
CREATE TABLE invoiced_run (
  end_time INTEGER NOT NULL,
  run_key TEXT NOT NULL,
  invoice_month TEXT NOT NULL,
  reversed INTEGER NOT NULL,
  month TEXT NOT NULL,           -- Of the end time.
  user TEXT NOT NULL,
  source_id INTEGER NOT NULL,
  line INTEGER NOT NULL,
  terms_id INTEGER NOT NULL,
  core_s INTEGER NOT NULL,
  cput_s INTEGER NOT NULL,
  gpu_s INTEGER NOT NULL,
  energy_j INTEGER NOT NULL,
  unbilled_estimate_s INTEGER NOT NULL,
  PRIMARY KEY (end_time, run_key, invoice_month, reversed)
) WITHOUT ROWID;
CREATE INDEX adjusted_run ON invoiced_run (invoice_month) WHERE invoice_month <> month;
