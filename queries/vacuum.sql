-- Whatever has the oldest claim on this database's dead tuples, if anything has.
SELECT extract(epoch FROM current_setting('autovacuum_naptime')::interval)::float8 AS naptime_seconds, holder.*
FROM (SELECT) AS always
LEFT JOIN (
    SELECT CASE WHEN datid IS NULL THEN 'replica' ELSE 'session' END AS kind,
           CASE WHEN datid IS NULL THEN application_name ELSE pid::text END AS name,
           greatest(age(backend_xmin), age(backend_xid))::bigint AS age,
           extract(epoch FROM clock_timestamp() - xact_start)::float8 AS seconds
    FROM pg_stat_get_activity(NULL)
    WHERE (backend_xmin IS NOT NULL OR backend_xid IS NOT NULL)
      AND (datid IS NULL OR datid = (SELECT oid FROM pg_database WHERE datname = current_database()))
      AND pid <> pg_backend_pid()
      -- Vacuum ignores other vacuums, and autovacuum workers have no user.
      AND usesysid IS NOT NULL
      AND pid NOT IN (SELECT pid FROM pg_stat_get_progress_info('VACUUM'))
    UNION ALL
    SELECT 'prepared transaction', gid, age(transaction), extract(epoch FROM clock_timestamp() - prepared)::float8
    FROM pg_prepared_xact()
    WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
    UNION ALL
    SELECT 'slot', slot_name::text, age(xmin), NULL
    FROM pg_get_replication_slots()
    WHERE xmin IS NOT NULL
    -- Every later snapshot is as old as the oldest open transaction: name the cause.
    ORDER BY age DESC, seconds DESC NULLS FIRST
    LIMIT 1
) holder ON true
