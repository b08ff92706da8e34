-- Times are epoch seconds. A "day" is a count of UTC days since 1970.

CREATE TABLE setting (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE cluster (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);

-- Facts ---------------------------------------------------------------------------------------

-- A file that was read, and where to go on. The cursor is NULL until it was read to its end.
CREATE TABLE source (
  id INTEGER PRIMARY KEY,
  cluster_id INTEGER NOT NULL,
  path TEXT NOT NULL,
  file_state TEXT,        -- Inode, size and times. While these stay, the file is not opened.
  read_bytes INTEGER,     -- After decompression.
  read_digest INTEGER,    -- Of those bytes: tells a file that grew from one that was replaced.
  resume_offset INTEGER,
  resume_line INTEGER,
  UNIQUE (cluster_id, path)
);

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
  end_date TEXT NOT NULL,        -- YYYY-MM-DD in the database's time zone.
  ended_by TEXT NOT NULL,
  exit_status INTEGER,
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
  walltime_s INTEGER NOT NULL,
  core_s INTEGER,
  gpu_s INTEGER,
  diagnosis TEXT NOT NULL,
  flags INTEGER NOT NULL,        -- Bits; the view `runs` names them.
  digest INTEGER,                -- Of the record's content. NULL if pieced together from events.
  source_id INTEGER NOT NULL,
  line INTEGER NOT NULL
);
CREATE INDEX run_by_end ON run (end_time);

-- Log records that make or shape a run only together with others: S without its end, Torque's
-- empty R, the phases of a node release, and a last line that may still grow.
CREATE TABLE event (
  cluster_id INTEGER NOT NULL,
  job_number TEXT NOT NULL,      -- The job id without its server.
  digest INTEGER NOT NULL,
  text BLOB NOT NULL,
  source_id INTEGER NOT NULL,
  line INTEGER NOT NULL,
  UNIQUE (cluster_id, job_number, digest)
);

CREATE TABLE node_record (
  id INTEGER PRIMARY KEY,
  cluster_id INTEGER NOT NULL,
  job_number TEXT NOT NULL,
  run_id INTEGER,                -- Derived. NULL if it belongs to no run.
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
  UNIQUE (cluster_id, job_number, job_id, host, opened_ms)
);
CREATE INDEX node_record_by_run ON node_record (run_id) WHERE run_id IS NOT NULL;

-- Lines that were rejected, and lines that were used but made their run suspect.
CREATE TABLE odd_line (
  cluster_id INTEGER NOT NULL,
  digest INTEGER NOT NULL,
  line INTEGER NOT NULL,
  source_id INTEGER NOT NULL,
  column_number INTEGER NOT NULL,
  verdict TEXT NOT NULL,
  reason TEXT NOT NULL,
  text TEXT NOT NULL,
  UNIQUE (cluster_id, digest, line)
);
CREATE INDEX odd_line_by_source ON odd_line (source_id, line);

-- Derived -------------------------------------------------------------------------------------

-- For each run that has node records.
CREATE TABLE measurement (
  run_id INTEGER PRIMARY KEY,
  measured_cput_s INTEGER,
  ambiguous_cput_s INTEGER,
  measured_node_count INTEGER NOT NULL,
  cput_s INTEGER,
  cput_source TEXT,
  flags INTEGER NOT NULL,
  energy_j REAL,
  energy_source TEXT,
  energy_meter TEXT,
  energy_scope TEXT,
  energy_sharing TEXT
);

-- For each run that has none, and whose diagnosis calls for an estimate.
CREATE TABLE estimate (
  run_id INTEGER PRIMARY KEY,
  cput_s INTEGER NOT NULL,
  low_s INTEGER NOT NULL,
  high_s INTEGER NOT NULL,
  basis TEXT NOT NULL,
  basis_runs INTEGER NOT NULL
);

-- What estimates and the summary need of the runs that ended on one day, so that neither has to
-- read `run` for days that did not change.
CREATE TABLE day_summary (
  cluster_id INTEGER NOT NULL,
  day INTEGER NOT NULL,
  measured_runs INTEGER NOT NULL,
  measured_cput_s REAL NOT NULL,
  logged_runs INTEGER NOT NULL,
  logged_cput_s REAL NOT NULL,
  doubtful_runs INTEGER NOT NULL,
  doubtful_cput_s REAL NOT NULL,
  doubtful_missing_s REAL NOT NULL,
  estimated_runs INTEGER NOT NULL,
  estimated_cput_s REAL NOT NULL DEFAULT 0,
  estimated_low_s REAL NOT NULL DEFAULT 0,
  estimated_high_s REAL NOT NULL DEFAULT 0,
  PRIMARY KEY (cluster_id, day)
) WITHOUT ROWID;

CREATE TABLE day_profiles (
  cluster_id INTEGER NOT NULL,
  day INTEGER NOT NULL,
  profiles BLOB NOT NULL,        -- An array of RunProfile.
  UNIQUE (cluster_id, day)
);

-- Work that stored facts have made necessary. Each is marked in the facts' own transaction, and
-- leads to the next: jobs to days, days to estimates, both to prices.
CREATE TABLE pending_job (cluster_id INTEGER, job_number TEXT,
                          PRIMARY KEY (cluster_id, job_number)) WITHOUT ROWID;
CREATE TABLE pending_day (cluster_id INTEGER, day INTEGER,
                          PRIMARY KEY (cluster_id, day)) WITHOUT ROWID;
CREATE TABLE pending_estimates (cluster_id INTEGER, day INTEGER,
                                PRIMARY KEY (cluster_id, day)) WITHOUT ROWID;
CREATE TABLE pending_prices (day INTEGER PRIMARY KEY);
