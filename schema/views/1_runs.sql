DROP VIEW IF EXISTS runs;
CREATE VIEW runs AS
SELECT
  r.run_key,
  (SELECT name FROM cluster WHERE id = r.cluster_id) AS cluster,
  r.job_id,
  r.run_count,
  r.user,
  r.group_name,
  r.account,
  r.project,
  r.queue,
  r.job_name,
  r.submit_time,
  r.eligible_time,
  r.start_time,
  r.end_time,
  r.end_date,
  substr(r.end_date, 1, 7) AS month,
  r.ended_by,
  r.exit_status,
  r.hosts,
  r.node_count,
  r.core_count,
  r.gpu_count,
  r.exclusive,
  r.requested_walltime_s,
  r.walltime_s,
  r.core_s,
  r.gpu_s,
  r.logged_cput_s,
  m.measured_cput_s,
  m.measured_node_count,
  m.ambiguous_cput_s,
  e.cput_s AS estimated_cput_s,
  e.low_s AS estimate_low_s,
  e.high_s AS estimate_high_s,
  e.basis AS estimate_basis,
  e.basis_runs AS estimate_basis_runs,
  coalesce(m.cput_s, e.cput_s,
           CASE WHEN r.diagnosis <> 'impossible' THEN r.logged_cput_s END) AS cput_s,
  coalesce(m.cput_source,
           CASE WHEN e.run_id IS NOT NULL THEN 'estimated'
                WHEN r.diagnosis NOT IN ('impossible', 'missing') THEN 'logged' END) AS cput_source,
  r.diagnosis,
  r.logged_memory_bytes,
  coalesce(m.energy_j, r.logged_energy_j) AS energy_j,
  coalesce(m.energy_source, CASE WHEN r.logged_energy_j > 0 THEN 'logged' END) AS energy_source,
  coalesce(m.energy_meter, CASE WHEN r.logged_energy_j > 0 THEN 'pbs' END) AS energy_meter,
  coalesce(m.energy_scope, CASE WHEN r.logged_energy_j > 0 THEN 'unknown' END) AS energy_scope,
  coalesce(m.energy_sharing, CASE WHEN r.logged_energy_j > 0 THEN 'unknown' END) AS energy_sharing,
  substr(
    CASE WHEN (r.flags | ifnull(m.flags, 0)) & 1 THEN ',suspect' ELSE '' END ||
    CASE WHEN r.flags & 2 THEN ',conflict' ELSE '' END ||
    CASE WHEN r.flags & 4 THEN ',walltime_derived' ELSE '' END ||
    CASE WHEN r.flags & 8 THEN ',start_derived' ELSE '' END ||
    CASE WHEN r.flags & 16 THEN ',end_derived' ELSE '' END ||
    CASE WHEN r.flags & 32 THEN ',nodes_released' ELSE '' END ||
    CASE WHEN m.flags & 64 THEN ',logged_higher' ELSE '' END ||
    CASE WHEN m.flags & 128 THEN ',stray_record' ELSE '' END, 2) AS flags,
  (SELECT path FROM source WHERE id = r.source_id) AS file,
  r.line
FROM run AS r
LEFT JOIN measurement AS m ON m.run_id = r.id
LEFT JOIN estimate AS e ON e.run_id = r.id;

DROP VIEW IF EXISTS run_nodes;
CREATE VIEW run_nodes AS
SELECT
  r.run_key,
  (SELECT name FROM cluster WHERE id = r.cluster_id) AS cluster,
  r.job_id, r.start_time,
  n.host, n.user, n.opened_ms, n.closed_ms, n.closed_by,
  n.cpu_usec, n.user_usec, n.system_usec, n.ambiguous_usec, ifnull(n.gaps, '') AS gaps,
  n.node_slots, n.cpu_model, n.chassis,
  n.meter, n.meter_scope, n.node_energy_uj, n.idle_energy_uj, n.active_energy_uj,
  n.whole_node_energy_uj, n.gpu_energy_uj, ifnull(n.energy_gaps, '') AS energy_gaps,
  n.cpu_mhz, n.cpu_mhz_source, n.cpu_mhz_busy_usec, n.min_mhz, n.base_mhz, n.limit_mhz,
  n.throttle_events, n.power_limit_w,
  n.cpus_allowed, n.cpus_used, n.cpus_used_source, n.gpus,
  n.peak_memory_bytes, n.peak_memory_source,
  (SELECT path FROM source WHERE id = n.source_id) AS file,
  n.line
FROM node_record AS n
JOIN run AS r ON r.id = n.run_id;

DROP VIEW IF EXISTS odd_lines;
CREATE VIEW odd_lines AS
SELECT
  (SELECT name FROM cluster WHERE id = o.cluster_id) AS cluster,
  (SELECT path FROM source WHERE id = o.source_id) AS file,
  o.line, o.column_number, o.verdict, o.reason, o.text
FROM odd_line AS o;
