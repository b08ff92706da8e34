CREATE VIEW rates AS
SELECT
  id AS rate_id, from_date, nullif(to_date, '') AS to_date,
  nullif(cluster, '') AS cluster, nullif(queue, '') AS queue,
  core_hour, cpu_hour, gpu_hour, kwh,
  (SELECT value FROM setting WHERE name = 'currency') AS currency,
  whole_node, bill_estimates, bill_unfinished, set_by, set_at, removed_by, removed_at,
  nullif(item, '') AS item
FROM rate;

CREATE VIEW rate_formulas AS
SELECT rate_id, unit, formula FROM rate_formula;

CREATE VIEW prices AS
SELECT
  id AS price_id, from_month, unit, nullif(class, '') AS class, above, price,
  (SELECT value FROM setting WHERE name = 'currency') AS currency,
  set_by, set_at, removed_by, removed_at
FROM unit_price;

CREATE VIEW grants AS
SELECT
  id AS grant_id, payer, unit, amount, from_date, nullif(to_date, '') AS to_date,
  period_months = 1 AS monthly, hard, overdraft, nullif(note, '') AS note, set_by, set_at,
  removed_by AS revoked_by, removed_at AS revoked_at, nullif(removed_reason, '') AS revoked_reason,
  period_months = 3 AS quarterly, period_months = 12 AS yearly, carry, shared, used_before,
  transfer_id
FROM unit_grant;

CREATE VIEW grant_entries AS
SELECT
  e.decision_id, d.kind, e.grant_id, e.date, e.amount, nullif(e.to_date, '') AS to_date, d.reason,
  d.made_by, d.made_at, d.revoked_at
FROM grant_entry AS e
JOIN decision AS d ON d.id = e.decision_id;

CREATE VIEW allocations AS
SELECT
  g.payer, g.unit, a.from_date, nullif(a.to_date, '') AS to_date,
  a.granted, a.used, a.remaining, a.grant_id
FROM allocation AS a
JOIN unit_grant AS g ON g.id = a.grant_id;

CREATE VIEW limits AS
SELECT
  id AS limit_id, payer, nullif(user, '') AS user, unit, amount, from_date,
  nullif(to_date, '') AS to_date, period_months = 1 AS monthly, period_months = 3 AS quarterly,
  period_months = 12 AS yearly, set_by, set_at, removed_by, removed_at
FROM use_limit;

CREATE VIEW payer_rules AS
SELECT
  id AS rule_id, kind, name, payer,
  nullif(from_date, '') AS from_date, nullif(to_date, '') AS to_date,
  set_by, set_at, removed_by, removed_at, synced
FROM payer_rule;

CREATE VIEW node_sizes AS
SELECT
  nullif(cluster, '') AS cluster, host, nullif(cores, 0) AS cores,
  CASE WHEN since >= 0 THEN since END AS since,
  CASE WHEN imported THEN 'imported' ELSE 'recorded' END AS source, nullif(class, '') AS class,
  until
FROM node_size
UNION ALL
SELECT
  (SELECT c.name FROM cluster AS c WHERE c.id = cluster_id), name, cpus,
  CASE WHEN since >= 0 THEN since ELSE listed_at END, 'scheduler', NULL, until
FROM listed_host;

CREATE VIEW decisions AS
SELECT
  id AS decision_id, kind, nullif(payer, '') AS payer, nullif(month, '') AS month,
  nullif(amount_minor, 0) AS amount_minor,
  nullif((SELECT count(*) FROM decided_run WHERE decision_id = d.id), 0) AS runs,
  nullif(reason, '') AS reason, made_by, made_at, revoked_by, revoked_at, revoked_reason,
  percent, nullif(item, '') AS item
FROM decision AS d;

CREATE VIEW decided_runs AS
SELECT r.run_key, r.decision_id, d.kind, d.reason, d.made_by, d.made_at, d.revoked_at
FROM decided_run AS r
JOIN decision AS d ON d.id = r.decision_id;

-- Internal: stored terms in words, with the price of each item that is billed and known.
CREATE VIEW internal_terms AS
SELECT
  t.id, t.payer, nullif(t.rate_id, 0) AS rate_id, nullif(t.waiver_id, 0) AS decision_id,
  CASE WHEN t.flags & 2097152 THEN 'before_billing' ELSE
  CASE t.status WHEN 0 THEN 'billed' WHEN 1 THEN 'unpriced' WHEN 2 THEN 'held'
                WHEN 3 THEN 'unfinished' WHEN 4 THEN 'waived' WHEN 5 THEN 'reserved' END END AS status,
  t.status = 0 AS is_priced,
  CASE t.cput_source WHEN 1 THEN 'measured' WHEN 2 THEN 'partial' WHEN 3 THEN 'logged'
                     WHEN 4 THEN 'estimated' END AS cput_source,
  substr(
    CASE WHEN t.flags & 16 THEN ',not_member' ELSE '' END ||
    CASE WHEN t.flags & 32 THEN ',whole_node' ELSE '' END ||
    CASE WHEN t.flags & 64 THEN ',node_size_unknown' ELSE '' END ||
    CASE WHEN t.flags & 128 THEN ',estimate_not_billed' ELSE '' END ||
    CASE WHEN t.flags & 65536 THEN ',other_work' ELSE '' END ||
    CASE WHEN t.flags & (131072 | 262144) THEN ',other_work_not_billed' ELSE '' END, 2) AS flags,
  CASE WHEN t.status = 0 AND t.flags & 1 = 0 THEN p.core_hour END AS core_hour,
  CASE WHEN t.status = 0 AND t.flags & 2 = 0 THEN p.cpu_hour END AS cpu_hour,
  CASE WHEN t.status = 0 AND t.flags & 4 = 0 THEN p.gpu_hour END AS gpu_hour,
  CASE WHEN t.status = 0 AND t.flags & 8 = 0 THEN p.kwh END AS kwh,
  t.payer_class, nullif(t.faults, '') AS reason, t.flags >> 8 AS failed_slots,
  1 - ifnull((SELECT percent FROM decision WHERE id = t.waiver_id), 0) / 100.0 AS share,
  (SELECT slot FROM rate_formula
   WHERE rate_id = t.rate_id AND t.status = 0 AND t.flags & (256 << slot) = 0
     AND unit = (SELECT value FROM setting WHERE name = 'currency')) AS money_slot
FROM terms AS t
LEFT JOIN rate AS p ON p.id = t.rate_id;

-- A run has no charge while the reconcile that read it is unfinished.
CREATE VIEW charges AS
SELECT
  run_key, job_id, user, end_time, month, payer, status, rate_id, decision_id, cput_source, flags,
  core_s, cput_s, gpu_s, energy_j, cost, reason,
  coalesce(cost + units_cost, cost, units_cost) AS cost_before_grants
FROM (SELECT
  r.run_key, r.job_id, r.user, r.end_time, substr(f.end_date, 1, 7) AS month,
  t.payer, ifnull(t.status, 'pending') AS status,
  t.rate_id, t.decision_id, t.cput_source, ifnull(t.flags, '') AS flags,
  CASE WHEN t.core_hour IS NOT NULL THEN c.core_s END AS core_s,
  CASE WHEN t.cpu_hour IS NOT NULL THEN c.cput_s END AS cput_s,
  CASE WHEN t.gpu_hour IS NOT NULL THEN c.gpu_s END AS gpu_s,
  CASE WHEN t.kwh IS NOT NULL THEN c.energy_j END AS energy_j,
  CASE WHEN coalesce(t.core_hour, t.cpu_hour, t.gpu_hour, t.kwh, t.money_slot) IS NOT NULL THEN
    t.share * (
    c.core_s / 3600.0 * ifnull(t.core_hour, 0) + c.cput_s / 3600.0 * ifnull(t.cpu_hour, 0) +
    c.gpu_s / 3600.0 * ifnull(t.gpu_hour, 0) + c.energy_j / 3.6e6 * ifnull(t.kwh, 0) +
    ifnull(CASE t.money_slot WHEN 0 THEN c.result0 WHEN 1 THEN c.result1 WHEN 2 THEN c.result2
          WHEN 3 THEN c.result3 WHEN 4 THEN c.result4 WHEN 5 THEN c.result5 END, 0) / 3.6e12)
  END AS cost,
  t.reason,
  (SELECT sum(
     t.share * ifnull(CASE u.slot WHEN 0 THEN c.result0 WHEN 1 THEN c.result1 WHEN 2 THEN c.result2
           WHEN 3 THEN c.result3 WHEN 4 THEN c.result4 WHEN 5 THEN c.result5 END, 0) / 3.6e12 *
     (SELECT price FROM list_price
      WHERE unit = u.unit AND class IN (t.payer_class, '') AND from_month <= f.end_date
      ORDER BY class DESC, from_month DESC))
   FROM rate_formula AS u
   WHERE u.rate_id = t.rate_id AND t.is_priced AND t.failed_slots & (1 << u.slot) = 0) AS units_cost
FROM run AS r
JOIN figure AS f ON f.run_id = r.id
LEFT JOIN charge AS c ON c.run_id = r.id
LEFT JOIN internal_terms AS t ON t.id = c.terms_id);

-- Internal: each run's charges in the units that are not money.
CREATE VIEW internal_unit_charges AS
SELECT
  r.run_key, r.job_id, substr(f.end_date, 1, 7) AS month, t.payer, u.unit,
  t.share * ifnull(CASE u.slot WHEN 0 THEN c.result0 WHEN 1 THEN c.result1 WHEN 2 THEN c.result2
          WHEN 3 THEN c.result3 WHEN 4 THEN c.result4 WHEN 5 THEN c.result5 END, 0) / 3.6e12
    AS quantity
FROM run AS r
JOIN figure AS f ON f.run_id = r.id
JOIN charge AS c ON c.run_id = r.id
JOIN internal_terms AS t ON t.id = c.terms_id
JOIN rate_formula AS u ON u.rate_id = t.rate_id
WHERE t.is_priced AND t.failed_slots & (1 << u.slot) = 0 AND u.slot IS NOT t.money_slot;

CREATE VIEW charged_units AS
SELECT
  run_key, job_id, month, payer, (SELECT value FROM setting WHERE name = 'currency') AS unit,
  cost AS quantity
FROM charges WHERE cost IS NOT NULL
UNION ALL SELECT * FROM internal_unit_charges;

CREATE VIEW invoice_numbers AS
SELECT number, month, payer, total_minor, void, ifnull(reference, CAST(number AS TEXT)) AS reference
FROM invoice_number;

CREATE VIEW invoices AS
SELECT
  i.month, i.payer, i.total_minor,
  (SELECT value FROM setting WHERE name = 'currency') AS currency,
  (SELECT value + 0 FROM setting WHERE name = 'currency_decimals') AS currency_decimals,
  CASE WHEN d.id IS NULL THEN 'open' ELSE 'closed' END AS status,
  d.made_by AS closed_by, d.made_at AS closed_at,
  (SELECT number FROM invoice_number WHERE month = i.month AND payer = i.payer AND NOT void) AS number,
  i.tax_minor, i.tax_percent
FROM invoice AS i
LEFT JOIN decision AS d
  ON d.id = (SELECT min(id) FROM decision
             WHERE kind = 'close' AND revoked_at IS NULL AND month >= i.month);

CREATE VIEW invoice_lines AS
SELECT
  month, payer, line, kind, for_month, nullif(topic, '') AS topic, description, rate_id, runs,
  ifnull(item, nullif(named_item, '')) AS item,
  ifnull(count / CASE invoice_line.item WHEN 'kwh' THEN 3.6e6 ELSE 3600.0 END, quantity_parts / 3.6e15) AS quantity,
  price, amount_minor, nullif(unit, '') AS unit, price_id, nullif(cause, '') AS cause,
  (SELECT percent FROM decision WHERE id = waiver_id) AS waived_percent, read_days, carried_days
FROM invoice_line;

CREATE VIEW invoiced_runs AS
SELECT
  i.invoice_month AS month, t.payer, i.month AS for_month, i.reversed, i.run_key, i.user,
  i.end_time, t.status, t.rate_id, t.decision_id, t.cput_source, t.flags,
  CASE WHEN t.core_hour IS NOT NULL THEN i.core_s END AS core_s,
  CASE WHEN t.cpu_hour IS NOT NULL THEN i.cput_s END AS cput_s,
  CASE WHEN t.gpu_hour IS NOT NULL THEN i.gpu_s END AS gpu_s,
  CASE WHEN t.kwh IS NOT NULL THEN i.energy_j END AS energy_j,
  (SELECT path FROM source WHERE id = i.source_id) AS file, i.line
FROM invoiced_run AS i
JOIN internal_terms AS t ON t.id = i.terms_id;

-- A day is at most 25 hours long, which bounds the search of the calendar.
CREATE VIEW run_days AS
SELECT
  r.run_key, d.date, substr(d.date, 1, 7) AS month,
  ifnull(1.0 * (min(d.end_time, r.end_time) - max(d.begin_time, r.end_time - f.spread_s))
         / f.spread_s, 1.0) AS share
FROM run AS r
JOIN figure AS f ON f.run_id = r.id
JOIN calendar_day AS d
  ON d.end_time > r.end_time - f.spread_s
 AND d.end_time <= r.end_time + 90000 AND d.begin_time <= r.end_time;

CREATE VIEW daily_usage AS
SELECT
  d.date, d.month, r.cluster, r.user, r.group_name, r.account, c.payer, r.queue,
  sum(d.date = r.end_date) AS runs,
  sum(d.share * r.core_s) / 3600 AS core_hours,
  sum(d.share * r.cput_s) / 3600 AS cpu_hours,
  total(CASE r.cput_source WHEN 'estimated' THEN d.share * r.cput_s END) / 3600
    AS estimated_cpu_hours,
  sum(d.share * r.gpu_s) / 3600 AS gpu_hours,
  sum(d.share * r.energy_j) / 3.6e6 AS energy_kwh,
  sum(d.share * c.cost_before_grants) AS cost,
  sum(d.share * r.co2e_g) / 1000 AS co2e_kg
FROM runs AS r
JOIN charges AS c USING (run_key)
JOIN run_days AS d USING (run_key)
GROUP BY d.date, r.cluster, r.user, r.group_name, r.account, c.payer, r.queue;

CREATE VIEW missed_cpu AS
SELECT * FROM (
  SELECT
    run_key, cluster, job_id, user, queue, month, diagnosis, logged_cput_s, cput_s, cput_source,
    cput_s - CASE WHEN diagnosis IN ('missing', 'impossible') THEN 0 ELSE logged_cput_s END
      AS missed_s
  FROM runs)
WHERE missed_s > 0;

CREATE VIEW wasteful_runs AS
SELECT
  r.run_key, (SELECT name FROM cluster WHERE id = r.cluster_id) AS cluster, r.job_id, r.user,
  r.queue, substr(f.end_date, 1, 7) AS month, r.core_count, f.walltime_s, f.core_s, f.cput_s,
  f.cput_source, 1.0 * f.cput_s / c.usable_occupied_s AS efficiency, c.idle_core_s,
  c.occupied_core_s AS held_core_s, c.idle_gpu_s, c.idle_memory_bytes
FROM run AS r
JOIN figure AS f ON f.run_id = r.id
JOIN charge AS c ON c.run_id = r.id
WHERE coalesce(c.idle_core_s, c.idle_gpu_s, c.idle_memory_bytes) IS NOT NULL;
