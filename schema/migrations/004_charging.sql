-- Removing a rate or a rule brings back the one that it replaced.
ALTER TABLE rate ADD COLUMN replaced_by INTEGER;
UPDATE rate SET replaced_by = (
  SELECT min(id) FROM rate AS later
  WHERE id > rate.id AND set_at = rate.removed_at AND from_date = rate.from_date
    AND cluster = rate.cluster AND queue = rate.queue)
WHERE removed_at IS NOT NULL;

ALTER TABLE payer_rule ADD COLUMN replaced_by INTEGER;
UPDATE payer_rule SET replaced_by = (
  SELECT min(id) FROM payer_rule AS later
  WHERE id > payer_rule.id AND set_at = payer_rule.removed_at AND from_date = payer_rule.from_date
    AND kind = payer_rule.kind AND name = payer_rule.name
    AND (payer = payer_rule.payer OR kind NOT IN ('member', 'member_group')))
WHERE removed_at IS NOT NULL;

-- Runs of closed months whose charge an upgrade changed. They stand as they were billed until a
-- decision accepts the change.
CREATE TABLE held_run (run_key TEXT PRIMARY KEY, month TEXT NOT NULL,
                       decision_id INTEGER) WITHOUT ROWID;

ALTER TABLE invoice ADD COLUMN runs_partly_unpriced INTEGER NOT NULL DEFAULT 0;
CREATE TEMP TABLE partly_unpriced AS
SELECT i.month, t.payer, count(*) AS runs
FROM invoiced_run AS i JOIN terms AS t ON t.id = i.terms_id JOIN rate AS p ON p.id = t.rate_id
WHERE i.invoice_month = i.month AND t.status = 0
  AND (t.flags & 65 AND p.core_hour IS NOT NULL OR t.flags & 2 AND p.cpu_hour IS NOT NULL OR
       t.flags & 4 AND p.gpu_hour IS NOT NULL OR t.flags & 8 AND p.kwh IS NOT NULL)
GROUP BY 1, 2;
UPDATE invoice SET runs_partly_unpriced = ifnull(
  (SELECT runs FROM partly_unpriced WHERE month = invoice.month AND payer = invoice.payer), 0);
DROP TABLE partly_unpriced;

-- An invoice keeps these as they were when it was closed.
ALTER TABLE invoice ADD COLUMN issuer TEXT NOT NULL DEFAULT '';
ALTER TABLE invoice ADD COLUMN address TEXT NOT NULL DEFAULT '';
ALTER TABLE invoice ADD COLUMN cost_centres TEXT NOT NULL DEFAULT '';
ALTER TABLE invoice ADD COLUMN tax_name TEXT NOT NULL DEFAULT '';
ALTER TABLE invoice ADD COLUMN tax_percent TEXT;
ALTER TABLE invoice ADD COLUMN tax_minor INTEGER NOT NULL DEFAULT 0;

-- Every number ever given. Those of a reopened month are void, and are not given again.
CREATE TABLE invoice_number (
  number INTEGER PRIMARY KEY,
  month TEXT NOT NULL,
  payer TEXT NOT NULL,
  total_minor INTEGER NOT NULL,
  void INTEGER NOT NULL
);
CREATE UNIQUE INDEX standing_number ON invoice_number (month, payer) WHERE NOT void;

-- Columns without a type hold exact whole numbers: as integers or, beyond 64 bits, as digits.
-- A unit has 3.6e15 parts, and 3.6e12 steps.
ALTER TABLE invoice_line ADD COLUMN unit TEXT NOT NULL DEFAULT '';
ALTER TABLE invoice_line ADD COLUMN quantity_parts;
ALTER TABLE invoice_line ADD COLUMN price_id INTEGER;
ALTER TABLE invoice_line ADD COLUMN waiver_id INTEGER;
ALTER TABLE invoice_line ADD COLUMN cause TEXT NOT NULL DEFAULT '';
ALTER TABLE invoice_line ADD COLUMN settled_minor INTEGER NOT NULL DEFAULT 0;

ALTER TABLE decision ADD COLUMN percent TEXT;
ALTER TABLE decision ADD COLUMN item TEXT NOT NULL DEFAULT '';
ALTER TABLE decision ADD COLUMN refund_month TEXT NOT NULL DEFAULT '';

ALTER TABLE node_size ADD COLUMN class TEXT NOT NULL DEFAULT '';

CREATE TABLE rate_formula (
  rate_id INTEGER NOT NULL,
  slot INTEGER NOT NULL,
  unit TEXT NOT NULL,
  formula TEXT NOT NULL,
  PRIMARY KEY (rate_id, slot)
) WITHOUT ROWID;

-- Amounts and prices are exact decimals.
CREATE TABLE unit_grant (
  id INTEGER PRIMARY KEY,
  payer TEXT NOT NULL,
  unit TEXT NOT NULL,
  amount TEXT NOT NULL,
  monthly INTEGER NOT NULL,
  hard INTEGER NOT NULL,
  overdraft TEXT NOT NULL,       -- Or 'unlimited'.
  note TEXT NOT NULL,
  from_date TEXT NOT NULL,
  to_date TEXT NOT NULL,
  set_by TEXT NOT NULL,
  set_at INTEGER NOT NULL,
  removed_by TEXT,
  removed_at INTEGER,
  removed_reason TEXT
);

CREATE TABLE unit_price (
  id INTEGER PRIMARY KEY,
  from_month TEXT NOT NULL,
  unit TEXT NOT NULL,
  class TEXT NOT NULL,
  above TEXT NOT NULL,
  price TEXT NOT NULL,
  set_by TEXT NOT NULL,
  set_at INTEGER NOT NULL,
  removed_by TEXT,
  removed_at INTEGER,
  replaced_by INTEGER
);

-- Derived ---------------------------------------------------------------------------------------

-- Bit 256 << slot of the flags says that that formula failed.
ALTER TABLE terms ADD COLUMN payer_class TEXT NOT NULL DEFAULT '';
ALTER TABLE terms ADD COLUMN faults TEXT NOT NULL DEFAULT '';

-- Each formula's result in steps, by its slot. NULL is 0.
ALTER TABLE charge ADD COLUMN result0;
ALTER TABLE charge ADD COLUMN result1;
ALTER TABLE charge ADD COLUMN result2;
ALTER TABLE charge ADD COLUMN result3;
ALTER TABLE charge ADD COLUMN result4;
ALTER TABLE charge ADD COLUMN result5;
ALTER TABLE invoiced_run ADD COLUMN result0;
ALTER TABLE invoiced_run ADD COLUMN result1;
ALTER TABLE invoiced_run ADD COLUMN result2;
ALTER TABLE invoiced_run ADD COLUMN result3;
ALTER TABLE invoiced_run ADD COLUMN result4;
ALTER TABLE invoiced_run ADD COLUMN result5;

-- Node sizes are learned anew, and every run is priced again as in any upgrade.
DELETE FROM node_size WHERE NOT imported;
DELETE FROM setting WHERE name = 'last_sized_record';
INSERT OR IGNORE INTO pending_prices
SELECT day FROM day_charge UNION SELECT end_time / 86400 FROM invoiced_run;
REPLACE INTO setting SELECT 'upgrading', '1' FROM setting WHERE name = 'charges_stored';

-- Grants go by local days, so the sums now do too.
DROP TABLE day_charge;
CREATE TABLE day_charge (
  month TEXT NOT NULL,
  begin_time INTEGER NOT NULL,
  terms_id INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  core_s INTEGER NOT NULL,
  cput_s INTEGER NOT NULL,
  gpu_s INTEGER NOT NULL,
  energy_j INTEGER NOT NULL,
  unbilled_estimate_s INTEGER NOT NULL,
  result0, result1, result2, result3, result4, result5,
  PRIMARY KEY (month, begin_time, terms_id)
) WITHOUT ROWID;

-- The same in units and by payer, so that one balance reads only its own rows.
CREATE TABLE day_use (
  payer TEXT NOT NULL,
  date TEXT NOT NULL,
  unit TEXT NOT NULL,
  payer_class TEXT NOT NULL,
  parts NOT NULL,
  PRIMARY KEY (payer, date, unit, payer_class)
) WITHOUT ROWID;
CREATE INDEX use_by_date ON day_use (date);

-- The runs that ended on each local day, so that the service finds a user's or a payer's without
-- reading all. The payer is empty until the site bills.
CREATE TABLE day_runs (
  day_end INTEGER NOT NULL,      -- When the next day begins.
  user TEXT NOT NULL,
  payer TEXT NOT NULL,
  run_ids TEXT NOT NULL,         -- A JSON array.
  PRIMARY KEY (day_end, user, payer)
) WITHOUT ROWID;
CREATE INDEX day_runs_by_user ON day_runs (user, day_end, payer);

-- Each grant, or month of one, with what was drawn on it. It is for the view.
CREATE TABLE allocation (
  grant_id INTEGER NOT NULL,
  from_date TEXT NOT NULL,
  to_date TEXT NOT NULL,
  used REAL NOT NULL,
  remaining REAL NOT NULL,
  PRIMARY KEY (grant_id, from_date)
) WITHOUT ROWID;

-- Carbon ----------------------------------------------------------------------------------------

-- A factor that was set, or an imported series: that has a file, and its grams are in carbon_hour.
CREATE TABLE carbon_factor (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  begin_time INTEGER NOT NULL,
  grams_per_kwh REAL,
  pue REAL,
  file TEXT NOT NULL,
  set_by TEXT NOT NULL,
  set_at INTEGER NOT NULL
);

CREATE TABLE carbon_hour (
  factor_id INTEGER NOT NULL,
  begin_time INTEGER NOT NULL,
  end_time INTEGER NOT NULL,
  grams_per_kwh REAL NOT NULL,
  PRIMARY KEY (factor_id, begin_time)
) WITHOUT ROWID;

-- Derived from those two: what holds when, with the PUE multiplied in. Steps with no gap between
-- them are one stretch. The running integral lets two rows give the mean over a run of any length.
CREATE TABLE carbon_step (
  begin_time INTEGER PRIMARY KEY,
  end_time INTEGER NOT NULL,
  grams_per_kwh REAL NOT NULL,
  stretch INTEGER NOT NULL,
  integral_before REAL NOT NULL
);
