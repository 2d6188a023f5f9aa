-- The server process that answers, to be looked for among this machine's.
SELECT pid, backend_start AS started_at FROM pg_stat_get_activity(pg_backend_pid())
