-- What joining the rows of one Slurm run needs.

ALTER TABLE run ADD COLUMN launched_steps INTEGER;
ALTER TABLE run ADD COLUMN provenance INTEGER NOT NULL DEFAULT 0;  -- See Provenance.
ALTER TABLE running_run ADD COLUMN launched_steps INTEGER;
ALTER TABLE running_run ADD COLUMN provenance INTEGER;
CREATE INDEX running_run_by_id ON running_run (job_id) WHERE job_id_raw IS NOT NULL;

-- The two files gave one run in different time zones. Each pair is here both ways round.
CREATE TABLE zone_clash (source_id INTEGER, other_id INTEGER,
                         PRIMARY KEY (source_id, other_id)) WITHOUT ROWID;

-- Nothing says which of the saved exports had local times, so any of them may have.
UPDATE run SET provenance = CASE WHEN source_id IN (
  SELECT id FROM source WHERE path IN (SELECT path FROM export_cursor)) THEN 2 ELSE 1 END
WHERE ended_by <> 'node' AND cluster_id IN (SELECT id FROM cluster WHERE scheduler = 'slurm');

ALTER TABLE export_cursor ADD COLUMN heard_until INTEGER NOT NULL DEFAULT 0;  -- See ExportCursor.
ALTER TABLE export_cursor ADD COLUMN tried_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE export_cursor ADD COLUMN trouble TEXT;
ALTER TABLE export_cursor ADD COLUMN cluster_is_unknown INTEGER NOT NULL DEFAULT 0;

-- The answers so far lacked the jobs that were held while they ran, so all is asked for again.
UPDATE export_cursor SET
  tried_at = asked_until, asked_until = asked_from, heard_until = asked_from,
  trouble = 'an earlier version missed some jobs, and its days are yet to be asked for again';
UPDATE source SET trouble = NULL WHERE path IN (SELECT path FROM export_cursor);

-- Threads to a core, and what a scheduler says of its nodes.

ALTER TABLE cluster ADD COLUMN threads_per_core INTEGER;  -- For hosts of which nothing else is known.
ALTER TABLE node_record ADD COLUMN threads_per_core INTEGER;
ALTER TABLE node_record ADD COLUMN cores_allowed INTEGER;

-- A row for each time that a host was seen to differ. See ListedHost.
CREATE TABLE listed_host (
  cluster_id INTEGER NOT NULL,
  name TEXT NOT NULL,
  since INTEGER NOT NULL,
  cpus INTEGER NOT NULL,
  threads_per_core INTEGER,
  is_oversubscribed INTEGER NOT NULL,
  PRIMARY KEY (cluster_id, name, since)
) WITHOUT ROWID;

-- Derived. Each has rows only where the threads are known.
CREATE TABLE run_threads (run_id INTEGER PRIMARY KEY, threads INTEGER NOT NULL);
CREATE TABLE running_threads (cluster_id INTEGER, job_id TEXT, threads INTEGER NOT NULL,
                              PRIMARY KEY (cluster_id, job_id)) WITHOUT ROWID;
-- Of the last run that ended in each queue. A job that has no nodes yet is taken to be like it.
CREATE TABLE queue_threads (cluster_id INTEGER, queue TEXT, end_time INTEGER NOT NULL,
                            threads INTEGER NOT NULL, PRIMARY KEY (cluster_id, queue)) WITHOUT ROWID;

CREATE TRIGGER threads_go_with_run AFTER DELETE ON run
BEGIN
  DELETE FROM run_threads WHERE run_id = old.id;
END;

CREATE TRIGGER hosts_go_with_cluster AFTER DELETE ON cluster
BEGIN
  DELETE FROM listed_host WHERE cluster_id = old.id;
  DELETE FROM running_threads WHERE cluster_id = old.id;
  DELETE FROM queue_threads WHERE cluster_id = old.id;
END;
