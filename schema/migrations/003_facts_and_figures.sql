-- Facts and figures part: `run` and `node_record` keep only what was read, and all that is derived
-- from them goes to `figure` and `run_record`.

INSERT INTO setting VALUES ('reader_version', '1'), ('derivation_version', '1');

ALTER TABLE cluster ADD COLUMN scheduler TEXT NOT NULL DEFAULT 'pbs';
ALTER TABLE cluster ADD COLUMN trust_log INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cluster ADD COLUMN energy_resource TEXT;  -- NAME:UNIT

ALTER TABLE node_size ADD COLUMN last_seen INTEGER;  -- Of a size that node records show.

-- Who changed a setting of the site (no cluster) or of a cluster, and when.
CREATE TABLE setting_change (
  id INTEGER PRIMARY KEY,
  cluster_id INTEGER,
  name TEXT NOT NULL,
  old_value TEXT,
  value TEXT NOT NULL,
  set_by TEXT NOT NULL,
  set_at INTEGER NOT NULL
);

-- The months that were closed when the time zone changed keep the zone that they had.
CREATE TABLE earlier_zone (last_month TEXT PRIMARY KEY, timezone TEXT NOT NULL) WITHOUT ROWID;

ALTER TABLE source ADD COLUMN reader INTEGER NOT NULL DEFAULT 1;  -- The version that read it.
ALTER TABLE source ADD COLUMN trouble TEXT;  -- Why its last reading was not whole.
-- How it was understood, which must not change when it is read again.
ALTER TABLE source ADD COLUMN timezone TEXT;
ALTER TABLE source ADD COLUMN logged_cluster TEXT;
ALTER TABLE source ADD COLUMN field_list TEXT;
CREATE INDEX source_by_logged_cluster ON source (logged_cluster, cluster_id)
  WHERE logged_cluster IS NOT NULL;
ALTER TABLE source ADD COLUMN holds_node_records INTEGER NOT NULL DEFAULT 0;
UPDATE source SET holds_node_records = 1
WHERE path GLOB '*.jsonl*' OR id IN (SELECT source_id FROM node_record);

-- Spares a reconcile the files of past days in a folder of node records. See FolderNote.
CREATE TABLE folder_note (
  cluster_id INTEGER NOT NULL,
  path TEXT NOT NULL,
  last_name TEXT NOT NULL,
  listing_digest INTEGER NOT NULL,
  states_digest INTEGER NOT NULL,
  last_modified_time INTEGER NOT NULL,
  checked_time INTEGER NOT NULL,
  PRIMARY KEY (cluster_id, path)
) WITHOUT ROWID;

-- How far a scheduler's own database has been asked. `path` is that of its rows in `source`.
CREATE TABLE export_cursor (
  path TEXT PRIMARY KEY,
  asked_from INTEGER NOT NULL,
  asked_until INTEGER NOT NULL,
  swept_at INTEGER NOT NULL      -- When the last weeks were last asked for again.
);

-- The job whose end a rejected line was to tell of, and when that was, give or take a day.
ALTER TABLE odd_line ADD COLUMN job_id TEXT;
ALTER TABLE odd_line ADD COLUMN about_time INTEGER;

-- The other file has a version of a fact that was stored from this one, or the other way round.
CREATE TABLE overlap (source_id INTEGER, other_id INTEGER,
                      PRIMARY KEY (source_id, other_id)) WITHOUT ROWID;

-- Derived ---------------------------------------------------------------------------------------

-- One row for each run.
CREATE TABLE figure (
  run_id INTEGER PRIMARY KEY,
  end_date TEXT NOT NULL,        -- YYYY-MM-DD in the database's time zone.
  walltime_s INTEGER NOT NULL,
  core_s INTEGER,
  gpu_s INTEGER,
  diagnosis TEXT NOT NULL,
  flags INTEGER NOT NULL,        -- Bits; the view `runs` names them.
  cput_s INTEGER,                -- The corrected figure.
  cput_source TEXT,
  peak_memory_bytes INTEGER,
  peak_memory_source TEXT,
  energy_j REAL,
  energy_source TEXT,
  energy_meter TEXT,
  energy_scope TEXT,
  energy_sharing TEXT,
  measured_cput_s INTEGER,
  ambiguous_cput_s INTEGER,
  measured_node_count INTEGER,
  estimate_basis TEXT,
  estimate_basis_runs INTEGER,
  estimate_low_s INTEGER,
  estimate_high_s INTEGER,
  node_s INTEGER,                -- These two only after a node release.
  memory_kib_s INTEGER,
  gpu_busy_s INTEGER,
  peak_gpu_memory_bytes INTEGER,
  gpu_model TEXT
);

-- As version 1 derived them. Estimates of closed months are frozen, and cannot be made again.
INSERT INTO figure
SELECT
  r.id, end_date, walltime_s, core_s, gpu_s, diagnosis, r.flags & 36 | ifnull(m.flags, 0),
  coalesce(m.cput_s, e.cput_s, CASE WHEN diagnosis <> 'impossible' THEN logged_cput_s END),
  coalesce(m.cput_source, CASE WHEN e.run_id IS NOT NULL THEN 'estimated'
                               WHEN diagnosis NOT IN ('impossible', 'missing') THEN 'logged' END),
  NULL, NULL,
  coalesce(energy_j, logged_energy_j),
  coalesce(energy_source, CASE WHEN logged_energy_j > 0 THEN 'logged' END),
  coalesce(energy_meter, CASE WHEN logged_energy_j > 0 THEN 'pbs' END),
  coalesce(energy_scope, CASE WHEN logged_energy_j > 0 THEN 'unknown' END),
  coalesce(energy_sharing, CASE WHEN logged_energy_j > 0 THEN 'unknown' END),
  measured_cput_s, ambiguous_cput_s, measured_node_count, basis, basis_runs, low_s, high_s,
  NULL, NULL, NULL, NULL, NULL
FROM run AS r
LEFT JOIN measurement AS m ON m.run_id = r.id
LEFT JOIN estimate AS e ON e.run_id = r.id;
DROP TABLE measurement;
DROP TABLE estimate;

-- Which run a node record belongs to. It is narrow, so that matching rewrites no record.
CREATE TABLE run_record (run_id INTEGER, record_id INTEGER,
                         PRIMARY KEY (run_id, record_id)) WITHOUT ROWID;
INSERT INTO run_record SELECT run_id, id FROM node_record WHERE run_id IS NOT NULL;

-- These were raw structs. A new derivation makes them again, as `profile_codec.h` describes.
DELETE FROM day_profiles;

-- Facts -----------------------------------------------------------------------------------------

-- Many runs ask for the same.
CREATE TABLE request (id INTEGER PRIMARY KEY, resources TEXT NOT NULL UNIQUE);

ALTER TABLE run RENAME TO old_run;
CREATE TABLE run (
  id INTEGER PRIMARY KEY,
  run_key TEXT NOT NULL UNIQUE,  -- job id/start/run count/cluster. Also the index of job ids.
  cluster_id INTEGER NOT NULL,
  job_id TEXT NOT NULL,
  run_count INTEGER,
  user TEXT NOT NULL,
  group_name TEXT,
  account TEXT,
  project TEXT,
  queue TEXT,
  job_name TEXT,
  submit_time INTEGER,
  eligible_time INTEGER,
  start_time INTEGER NOT NULL,
  end_time INTEGER NOT NULL,
  ended_by TEXT NOT NULL,
  exit_status INTEGER,
  launch_failed INTEGER NOT NULL,
  hosts TEXT,                    -- n1*8+n2*4: each host once, with its cores, first node first.
  node_count INTEGER,
  core_count INTEGER,
  gpu_count INTEGER,
  exclusive INTEGER NOT NULL,
  requested_walltime_s INTEGER,
  logged_walltime_s INTEGER,
  logged_cput_s INTEGER,
  logged_memory_bytes INTEGER,
  logged_energy_j REAL,
  flags INTEGER NOT NULL,
  digest INTEGER,                -- Of the record's content. NULL if pieced together from events.
  reader INTEGER NOT NULL,       -- The version that read it.
  source_id INTEGER NOT NULL,
  line INTEGER NOT NULL,
  used TEXT,                     -- A JSON object, like a request. NULL if unknown.
  request_id INTEGER,
  memory_bytes INTEGER,
  whole_node_cores INTEGER,
  rank_count INTEGER,
  thread_count INTEGER,
  finished INTEGER NOT NULL,     -- It is billed without --bill-unfinished.
  outcome TEXT,
  job_id_raw TEXT,               -- Only where it differs from job_id.
  qos TEXT,
  gpu_type TEXT
);
INSERT INTO run
SELECT
  id, run_key, cluster_id, job_id, run_count, user, group_name, account, project, queue, job_name,
  submit_time, eligible_time, start_time, end_time, ended_by, exit_status,
  ifnull(exit_status BETWEEN -3 AND -1, 0), hosts, node_count, core_count, gpu_count, exclusive,
  requested_walltime_s, logged_walltime_s, logged_cput_s, logged_memory_bytes, logged_energy_j,
  flags & ~36, digest, 1, source_id, line, NULL, NULL, NULL, NULL, NULL, NULL, ended_by = 'E',
  CASE WHEN exit_status BETWEEN -3 AND -1 THEN 'launch_failed' WHEN ended_by = 'R' THEN 'requeued'
       WHEN exit_status = 0 THEN 'completed' WHEN exit_status BETWEEN 1 AND 127 THEN 'failed' END,
  NULL, NULL, NULL
FROM old_run;
DROP TABLE old_run;
CREATE INDEX run_by_end ON run (end_time);
CREATE INDEX run_by_raw_id ON run (job_id_raw) WHERE job_id_raw IS NOT NULL;

-- The jobs that have started and not ended, as their S records have them. It is derived.
CREATE TABLE running_run AS SELECT * FROM run WHERE 0;
CREATE INDEX running_run_by_job ON running_run (ifnull(job_id_raw, job_id));

-- The files whose versions of a run differ.
CREATE TABLE conflict (run_id INTEGER, source_id INTEGER,
                       PRIMARY KEY (run_id, source_id)) WITHOUT ROWID;

CREATE TRIGGER derived_rows_go_with_run AFTER DELETE ON run
BEGIN
  DELETE FROM figure WHERE run_id = old.id;
  DELETE FROM run_record WHERE run_id = old.id;
  DELETE FROM conflict WHERE run_id = old.id;
  DELETE FROM charge WHERE run_id = old.id;
END;

ALTER TABLE node_record RENAME TO old_node_record;
CREATE TABLE node_record (
  id INTEGER PRIMARY KEY,
  cluster_id INTEGER NOT NULL,
  job_number TEXT NOT NULL,
  source_id INTEGER NOT NULL,
  line INTEGER NOT NULL,
  job_id TEXT NOT NULL,
  host TEXT NOT NULL,
  user TEXT NOT NULL,
  opened_ms INTEGER NOT NULL,
  closed_ms INTEGER NOT NULL,
  closed_by TEXT NOT NULL,
  cpu_usec INTEGER NOT NULL,
  cluster TEXT,
  run_count INTEGER,
  user_usec INTEGER,
  system_usec INTEGER,
  ambiguous_usec INTEGER,
  gaps TEXT,
  node_slots INTEGER,
  cpu_model TEXT,
  chassis TEXT,
  meter TEXT,
  meter_scope TEXT,
  node_energy_uj INTEGER,
  idle_energy_uj INTEGER,
  active_energy_uj INTEGER,
  whole_node_energy_uj INTEGER,
  gpu_energy_uj INTEGER,
  energy_gaps TEXT,
  cpu_mhz INTEGER,
  cpu_mhz_source TEXT,
  cpu_mhz_busy_usec INTEGER,
  min_mhz INTEGER,
  base_mhz INTEGER,
  limit_mhz INTEGER,
  throttle_events INTEGER,
  power_limit_w INTEGER,
  cpus_allowed TEXT,
  cpus_used TEXT,
  cpus_used_source TEXT,
  gpus TEXT,
  peak_memory_bytes INTEGER,
  peak_memory_source TEXT,
  gpu_busy_usec INTEGER,
  peak_gpu_memory_bytes INTEGER,
  gpu_model TEXT,
  timeline TEXT,                 -- As in the record: a JSON object.
  UNIQUE (cluster_id, job_number, job_id, host, opened_ms)
);
INSERT INTO node_record
SELECT
  id, cluster_id, job_number, source_id, line, job_id, host, user, opened_ms, closed_ms,
  closed_by, cpu_usec, cluster, run_count, user_usec, system_usec, ambiguous_usec, gaps,
  node_slots, cpu_model, chassis, meter, meter_scope, node_energy_uj, idle_energy_uj,
  active_energy_uj, whole_node_energy_uj, gpu_energy_uj, energy_gaps, cpu_mhz, cpu_mhz_source,
  cpu_mhz_busy_usec, min_mhz, base_mhz, limit_mhz, throttle_events, power_limit_w, cpus_allowed,
  cpus_used, cpus_used_source, gpus, peak_memory_bytes, peak_memory_source,
  NULL, NULL, NULL, NULL
FROM old_node_record;
DROP TABLE old_node_record;
