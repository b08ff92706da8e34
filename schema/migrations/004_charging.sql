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

-- Node sizes are learned anew, and every run is priced again as in any upgrade.
DELETE FROM node_size WHERE NOT imported;
DELETE FROM setting WHERE name = 'last_sized_record';
INSERT OR IGNORE INTO pending_prices SELECT DISTINCT day FROM day_charge;
REPLACE INTO setting SELECT 'upgrading', '1' FROM setting WHERE name = 'charges_stored';
