-- The views read what the program has worked out, in place of repeating its rules. Deriving every
-- figure again fills the new columns, and prices a database that had no charges.

DELETE FROM setting WHERE name IN ('charges_stored', 'day_runs_kept');
DROP VIEW IF EXISTS internal_spare_memory;
DROP VIEW IF EXISTS internal_held;
DROP VIEW IF EXISTS internal_usable;

ALTER TABLE figure ADD COLUMN needed_memory_bytes INTEGER;  -- See Figures for these two.
ALTER TABLE figure ADD COLUMN spread_s INTEGER NOT NULL DEFAULT 0;

-- Pricing stores these, as they depend on node sizes and estimates. See RunUse. All but the first
-- are NULL unless the run is wasteful.
ALTER TABLE charge ADD COLUMN usable_core_s INTEGER;
ALTER TABLE charge ADD COLUMN occupied_core_s INTEGER;
ALTER TABLE charge ADD COLUMN usable_occupied_s INTEGER;
ALTER TABLE charge ADD COLUMN idle_core_s INTEGER;
ALTER TABLE charge ADD COLUMN idle_gpu_s INTEGER;
ALTER TABLE charge ADD COLUMN idle_memory_bytes INTEGER;

-- A running job's node records are those that opened at `records_from_ms` or later. That column
-- comes first, so that the others can go on matching those of `run` one for one.
ALTER TABLE running_run RENAME TO old_running_run;
CREATE TABLE running_run AS
SELECT CAST(start_time * 1000 AS INTEGER) AS records_from_ms, * FROM old_running_run;
DROP TABLE old_running_run;
CREATE INDEX running_run_by_job ON running_run (ifnull(job_id_raw, job_id));
CREATE INDEX running_run_by_id ON running_run (job_id) WHERE job_id_raw IS NOT NULL;
