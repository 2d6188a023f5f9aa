-- The WAL position, and the settings that decide when WAL forces a checkpoint.
SELECT (CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn()
             ELSE pg_current_wal_lsn() END - '0/0')::bigint AS position,
       pg_size_bytes(current_setting('max_wal_size')) AS max_wal_bytes,
       current_setting('checkpoint_completion_target')::float8 AS completion_target,
       extract(epoch FROM current_setting('checkpoint_timeout')::interval)::float8 AS timeout_seconds
