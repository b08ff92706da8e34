-- What ran: each node's programs and GPUs, and the application that a run is named after.

ALTER TABLE node_record ADD COLUMN programs TEXT;  -- These two as JSON, as in the record.
ALTER TABLE node_record ADD COLUMN each_gpu TEXT;
ALTER TABLE node_record ADD COLUMN cpu_idle_s INTEGER;
ALTER TABLE node_record ADD COLUMN gpu_idle_s INTEGER;

-- The site's own. The first that fits a path names its application.
CREATE TABLE application_rule (
  position INTEGER PRIMARY KEY,
  pattern TEXT NOT NULL UNIQUE,
  application TEXT NOT NULL
);

-- Derived. Many runs share a program, so a change of the rules rewrites no run.
CREATE TABLE program (
  id INTEGER PRIMARY KEY,
  path TEXT NOT NULL UNIQUE,
  application TEXT NOT NULL,
  pattern TEXT  -- Of the rule that fits it. NULL if none does.
);

ALTER TABLE figure ADD COLUMN program_id INTEGER;  -- The one that used most over all nodes.
