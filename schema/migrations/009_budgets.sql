-- A scheduler's accounts ------------------------------------------------------------------------
-- Here `cluster` is the scheduler's own name for it, which `cluster rename` does not change.

ALTER TABLE payer_rule ADD COLUMN synced INTEGER NOT NULL DEFAULT 0;

-- What the last sync of each cluster found, in its order. `name` is a user, a parent or the account.
CREATE TABLE synced_entry (
  id INTEGER PRIMARY KEY,
  cluster TEXT NOT NULL,
  kind TEXT NOT NULL,            -- As in payer_rule.
  name TEXT NOT NULL,
  account TEXT NOT NULL
);

-- What `enforce` has set in the scheduler, or may overwrite. See OwnSetting.
CREATE TABLE own_setting (
  cluster TEXT NOT NULL,
  account TEXT NOT NULL,
  user TEXT NOT NULL,
  partition_name TEXT NOT NULL,
  job_id TEXT NOT NULL,
  name TEXT NOT NULL,
  original TEXT NOT NULL,
  previous TEXT NOT NULL,
  written TEXT NOT NULL,
  imported INTEGER NOT NULL,
  PRIMARY KEY (cluster, account, user, partition_name, job_id, name)
) WITHOUT ROWID;

ALTER TABLE cluster ADD COLUMN when_spent TEXT NOT NULL DEFAULT 'hold';

-- What the scheduler does about a balance, as of the last `enforce`. See Enforcement.
CREATE TABLE enforcement (
  payer TEXT NOT NULL,
  unit TEXT NOT NULL,
  limit_id INTEGER NOT NULL,     -- 0 for the payer's grants.
  cluster TEXT NOT NULL,
  waits_as TEXT NOT NULL,
  sentence TEXT NOT NULL,
  waiting_jobs INTEGER,
  time INTEGER NOT NULL,
  PRIMARY KEY (payer, unit, limit_id, cluster)
) WITHOUT ROWID;

-- The queue, as last read -----------------------------------------------------------------------

CREATE TABLE queue_reading (cluster_id INTEGER PRIMARY KEY, time INTEGER NOT NULL);

-- Jobs that ask for the same are one row.
CREATE TABLE queued_job (
  cluster_id INTEGER NOT NULL,
  user TEXT NOT NULL,
  group_name TEXT NOT NULL,
  account TEXT NOT NULL,
  queue TEXT NOT NULL,
  walltime_s INTEGER NOT NULL,
  nodes INTEGER NOT NULL,
  cores INTEGER NOT NULL,
  gpus INTEGER NOT NULL,
  memory_bytes INTEGER NOT NULL,
  exclusive INTEGER NOT NULL,
  resources TEXT NOT NULL,       -- A JSON object.
  tasks INTEGER NOT NULL
);

-- The jobs that came just before the reading. They take the place of what the submit check holds.
CREATE TABLE fresh_submission (cluster_id INTEGER NOT NULL, user TEXT NOT NULL, time INTEGER NOT NULL);
