ALTER TABLE run ADD COLUMN launched_steps INTEGER;
ALTER TABLE run ADD COLUMN provenance INTEGER NOT NULL DEFAULT 0;  -- See Provenance.
ALTER TABLE running_run ADD COLUMN launched_steps INTEGER;
ALTER TABLE running_run ADD COLUMN provenance INTEGER;
