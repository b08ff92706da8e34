-- Reports are answered from sums by day, and people can be erased.

-- Derived. It has the runs of one user and payer that ended on one local day.
CREATE TABLE day_sum (
  id INTEGER PRIMARY KEY,
  day_end INTEGER NOT NULL,     -- When the next day begins.
  user TEXT NOT NULL,
  payer TEXT NOT NULL,
  first_time INTEGER NOT NULL,  -- The start of the first day on which any of them ran.
  run_ids TEXT NOT NULL,        -- A JSON array.
  parts BLOB NOT NULL,          -- See store/sum_codec.h.
  UNIQUE (day_end, user, payer)
);
CREATE INDEX day_sum_by_user ON day_sum (user, day_end, payer);

-- Derived. One row for each day that has sums.
CREATE TABLE summed_day (
  day_end INTEGER PRIMARY KEY,
  first_time INTEGER NOT NULL,
  hosts BLOB NOT NULL  -- Each node that its runs used, with the earliest start there.
);

-- The upgrade prices every run again. Until then, users still find their runs.
INSERT INTO day_sum SELECT NULL, day_end, user, payer, day_end, run_ids, x'' FROM day_runs;
INSERT OR IGNORE INTO pending_prices SELECT day FROM day_summary;
DROP TABLE day_runs;
DROP TABLE user_use;

-- Derived: what one unit is worth in money before grants, from that month on.
CREATE TABLE list_price (
  unit TEXT NOT NULL,
  class TEXT NOT NULL,  -- Empty for the payers whose class has no row.
  from_month TEXT NOT NULL,
  price TEXT,
  PRIMARY KEY (unit, class, from_month)
) WITHOUT ROWID;

-- Derived, like all of a running job.
ALTER TABLE running_run ADD COLUMN suspended_s INTEGER NOT NULL DEFAULT 0;
ALTER TABLE running_run ADD COLUMN suspended_after_s INTEGER;  -- NULL unless it is suspended now.
-- When its time limit runs out, or its nodes last told of it if that is later. NULL if it has no
-- limit or is suspended.
ALTER TABLE running_run ADD COLUMN due_time INTEGER;
UPDATE running_run SET due_time = start_time + requested_walltime_s;

-- Every page asks whether a log was not read whole, and most sources are files of node records.
CREATE INDEX log_or_troubled_source ON source (path)
WHERE NOT holds_node_records OR trouble IS NOT NULL;

-- Each use of `erase`. It keeps what is read later from bringing the names back.
CREATE TABLE erasure (
  id INTEGER PRIMARY KEY,
  pseudonym TEXT,  -- Of the user. NULL for everyone.
  until INTEGER NOT NULL,  -- A user's runs started before it, and everyone's ended before it.
  made_by TEXT NOT NULL,
  made_at INTEGER NOT NULL
);

-- What a run keeps when its names go.
CREATE TABLE erased_run (
  run_key TEXT PRIMARY KEY,
  payer TEXT NOT NULL,  -- As the rules chose it.
  not_member INTEGER NOT NULL,
  user_mark INTEGER NOT NULL,  -- The numbers by which estimates tell like runs.
  stem_mark INTEGER NOT NULL
) WITHOUT ROWID;

-- The digests of odd lines whose text was dropped.
CREATE TABLE erased_line (digest INTEGER PRIMARY KEY);
