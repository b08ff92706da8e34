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
  f.end_date,
  substr(f.end_date, 1, 7) AS month,
  r.ended_by,
  r.exit_status,
  r.hosts,
  r.node_count,
  r.core_count,
  r.gpu_count,
  r.exclusive,
  r.requested_walltime_s,
  f.walltime_s,
  f.core_s,
  f.gpu_s,
  r.logged_cput_s,
  f.measured_cput_s,
  f.measured_node_count,
  f.ambiguous_cput_s,
  CASE f.cput_source WHEN 'estimated' THEN f.cput_s END AS estimated_cput_s,
  f.estimate_low_s,
  f.estimate_high_s,
  f.estimate_basis,
  f.estimate_basis_runs,
  f.cput_s,
  f.cput_source,
  f.diagnosis,
  r.logged_memory_bytes,
  f.energy_j,
  f.energy_source,
  f.energy_meter,
  f.energy_scope,
  f.energy_sharing,
  substr(
    CASE WHEN (r.flags | f.flags) & 1 THEN ',suspect' ELSE '' END ||
    CASE WHEN r.flags & 2 THEN ',conflict' ELSE '' END ||
    CASE WHEN f.flags & 4 THEN ',walltime_derived' ELSE '' END ||
    CASE WHEN r.flags & 8 THEN ',start_derived' ELSE '' END ||
    CASE WHEN r.flags & 16 THEN ',end_derived' ELSE '' END ||
    CASE WHEN f.flags & 32 THEN ',nodes_released' ELSE '' END ||
    CASE WHEN f.flags & 64 THEN ',logged_higher' ELSE '' END ||
    CASE WHEN f.flags & 128 THEN ',stray_record' ELSE '' END ||
    CASE WHEN f.flags & 256 THEN ',walltime_above_elapsed' ELSE '' END ||
    CASE WHEN f.flags & 512 THEN ',other_work' ELSE '' END ||
    CASE WHEN r.flags & 1024 THEN ',unsettled' ELSE '' END, 2) AS flags,
  (SELECT path FROM source WHERE id = r.source_id) AS file,
  r.line,
  r.launch_failed,
  (SELECT resources FROM request WHERE id = r.request_id) AS resources_requested,
  r.used AS resources_used,
  r.memory_bytes,
  ifnull(r.job_id_raw, r.job_id) AS job_id_raw,
  r.qos,
  r.outcome,
  ifnull(r.gpu_type, f.gpu_model) AS gpu_type,
  max(r.start_time - ifnull(r.eligible_time, r.submit_time), 0) AS wait_s,
  f.peak_memory_bytes,
  f.peak_memory_source,
  f.gpu_busy_s,
  f.peak_gpu_memory_bytes,
  -- The mean factor between the steps of its first second (a) and its last (z).
  CASE WHEN EXISTS (SELECT 1 FROM carbon_step) AND f.energy_j IS NOT NULL THEN (
    SELECT f.energy_j / 3.6e6 * CASE WHEN a.begin_time = z.begin_time THEN a.grams_per_kwh ELSE
      (z.integral_before - a.integral_before + z.grams_per_kwh * (r.end_time - z.begin_time)
       - a.grams_per_kwh * (r.start_time - a.begin_time)) / (r.end_time - r.start_time) END
    FROM carbon_step AS a, carbon_step AS z
    WHERE a.begin_time = (SELECT max(begin_time) FROM carbon_step WHERE begin_time <= r.start_time)
      AND z.begin_time = (SELECT max(begin_time) FROM carbon_step
                          WHERE begin_time < max(r.end_time, r.start_time + 1))
      AND a.stretch = z.stretch AND z.end_time >= max(r.end_time, r.start_time + 1))
  END AS co2e_g,
  r.logged_energy_j,
  (SELECT threads FROM run_threads WHERE run_id = r.id) AS threads_per_core,
  (SELECT usable_core_s FROM charge WHERE run_id = r.id) AS usable_core_s,
  r.reservation,
  (SELECT application FROM program WHERE id = f.program_id) AS application,
  (SELECT path FROM program WHERE id = f.program_id) AS program
FROM run AS r
JOIN figure AS f ON f.run_id = r.id;

CREATE VIEW running AS
SELECT
  r.run_key, (SELECT name FROM cluster WHERE id = r.cluster_id) AS cluster, r.job_id, r.user,
  r.group_name, r.account, r.project, r.queue, r.job_name, r.start_time, r.requested_walltime_s,
  r.hosts, r.node_count, r.core_count, r.gpu_count, r.memory_bytes,
  sum(n.cpu_usec) / 1e6 AS measured_cput_s, count(DISTINCT n.host) AS measured_node_count,
  max(n.closed_ms) / 1000 AS measured_time,
  ifnull(r.job_id_raw, r.job_id) AS job_id_raw, r.qos,
  sum(n.peak_memory_bytes) AS peak_memory_bytes, sum(n.gpu_busy_usec) / 1e6 AS gpu_busy_s,
  (SELECT threads FROM running_threads WHERE cluster_id = r.cluster_id AND job_id = r.job_id)
    AS threads_per_core,
  r.reservation,
  -- One busy node shows that the job is not idle, and one idle GPU that a GPU is. The opposite
  -- takes word of them all.
  CASE WHEN min(n.cpu_idle_s) = 0
         OR count(DISTINCT CASE WHEN n.cpu_idle_s IS NOT NULL THEN n.host END) >= r.node_count
       THEN min(n.cpu_idle_s) END AS cpu_idle_s,
  CASE WHEN max(n.gpu_idle_s) > 0
         OR sum(CASE WHEN n.gpu_idle_s IS NOT NULL
                     THEN length(n.gpus) - length(replace(n.gpus, ',', '')) + 1 END)
            >= ifnull(r.gpu_count, 0)
       THEN max(n.gpu_idle_s) END AS gpu_idle_s,
  r.suspended_after_s IS NOT NULL AS suspended,
  ifnull(r.suspended_after_s,
         max(strftime('%s', 'now') - r.start_time - r.suspended_s, 0)) AS walltime_s,
  r.due_time
FROM running_run AS r
LEFT JOIN node_record AS n
  ON n.cluster_id = r.cluster_id
 AND n.job_number = ifnull(r.job_id_raw, substr(r.job_id, 1, instr(r.job_id || '.', '.') - 1))
 AND n.closed_by = 'running' AND n.opened_ms >= r.records_from_ms
GROUP BY r.run_key;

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
  n.line,
  n.gpu_busy_usec, n.peak_gpu_memory_bytes, n.gpu_model, n.timeline,
  n.threads_per_core, n.cores_allowed, n.programs, n.each_gpu
FROM run AS r
JOIN run_record AS l ON l.run_id = r.id
JOIN node_record AS n ON n.id = l.record_id;

CREATE VIEW odd_lines AS
SELECT
  (SELECT name FROM cluster WHERE id = o.cluster_id) AS cluster,
  (SELECT path FROM source WHERE id = o.source_id) AS file,
  o.line, o.column_number, o.verdict, o.reason, o.text
FROM odd_line AS o;
