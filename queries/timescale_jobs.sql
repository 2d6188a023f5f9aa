-- TimescaleDB's policies and user jobs. Ids under 1000 are its own housekeeping,
-- such as telemetry, which fails on any server without internet access.
-- Times that are infinite, as while a job runs, come back NULL.
SELECT j.job_id AS id, j.proc_name::text AS procedure,
       coalesce(j.hypertable_schema::text, '') AS schema, coalesce(j.hypertable_name::text, '') AS "table",
       j.scheduled AND j.next_start IS DISTINCT FROM 'infinity' AS scheduled,
       extract(epoch FROM j.schedule_interval)::float8 AS schedule_seconds,
       CASE WHEN jsonb_typeof(age_limit) = 'string'
            THEN extract(epoch FROM (age_limit #>> '{}')::interval)::float8 END AS after_seconds,
       -- A standby knows of nothing later than what it has replayed.
       CASE WHEN pg_is_in_recovery() THEN coalesce(pg_last_xact_replay_timestamp(), now()) ELSE now() END AS now,
       CASE WHEN isfinite(coalesce(j.next_start, j.initial_start)) THEN coalesce(j.next_start, j.initial_start) END AS next_start,
       CASE WHEN isfinite(s.last_run_started_at) THEN s.last_run_started_at END AS last_start,
       CASE WHEN isfinite(s.last_successful_finish) THEN s.last_successful_finish END AS last_success,
       coalesce(s.last_run_status, '') AS last_status,
       coalesce(s.total_failures, 0) AS failures
FROM timescaledb_information.jobs j
LEFT JOIN timescaledb_information.job_stats s USING (job_id),
LATERAL (SELECT j.config -> CASE j.proc_name WHEN 'policy_retention' THEN 'drop_after'
                                             WHEN 'policy_compression' THEN 'compress_after' END AS age_limit) policy
WHERE j.job_id >= 1000
ORDER BY j.job_id
