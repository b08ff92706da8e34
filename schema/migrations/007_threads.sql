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
