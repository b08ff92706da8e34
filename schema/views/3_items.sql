CREATE VIEW readings AS
SELECT
  r.date, substr(r.date, 1, 7) AS month, r.item, r.owner_kind, r.owner, r.used_bytes,
  r.quota_bytes, r.files, (SELECT path FROM usage_import WHERE id = r.import_id) AS file
FROM reading AS r
WHERE NOT EXISTS (
  SELECT 1 FROM reading
  WHERE item = r.item AND date = r.date AND owner_kind = r.owner_kind AND owner = r.owner
    AND (used_bytes IS NOT NULL, import_id) > (r.used_bytes IS NOT NULL, r.import_id));

CREATE VIEW amounts AS
SELECT
  a.date, substr(a.date, 1, 7) AS month, a.item, a.owner_kind, a.owner, a.quantity,
  min(i.path) AS file
FROM amount AS a
JOIN usage_import AS i ON i.id = a.import_id
GROUP BY a.item, a.date, a.owner_kind, a.owner, a.quantity, a.repetition;

CREATE VIEW charged_usage AS
SELECT
  c.date AS month, c.payer, c.item, u.unit,
  sum((1 - ifnull((SELECT percent FROM decision WHERE id = c.waiver_id), 0) / 100.0) *
      ifnull(CASE u.slot WHEN 0 THEN c.result0 WHEN 1 THEN c.result1 WHEN 2 THEN c.result2
             WHEN 3 THEN c.result3 WHEN 4 THEN c.result4 WHEN 5 THEN c.result5 END, 0) / 3.6e12)
    AS quantity
FROM item_month AS c
JOIN rate_formula AS u ON u.rate_id = c.rate_id
WHERE c.status = 0 AND c.flags & (256 << u.slot) = 0
GROUP BY c.date, c.payer, c.item, u.unit;

CREATE VIEW reservations AS
SELECT
  (SELECT name FROM cluster WHERE id = cluster_id) AS cluster, name, begin_time AS start_time,
  end_time, nullif(hosts, '') AS hosts, node_count, core_count, accounts, nullif(user, '') AS user,
  is_maintenance AS maintenance
FROM reservation;

CREATE VIEW outages AS
SELECT
  o.id AS outage_id, (SELECT name FROM cluster WHERE id = o.cluster_id) AS cluster,
  nullif(hosts, '') AS hosts, begin_time AS start_time, end_time, nullif(reason, '') AS reason,
  CASE WHEN source_id IS NULL THEN 'added' ELSE 'scheduler' END AS source, set_by, set_at
FROM outage AS o;
