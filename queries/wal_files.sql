-- WAL on disk, recycled segments included. Needs pg_monitor.
SELECT coalesce(sum(size), 0)::bigint AS bytes FROM pg_ls_waldir()
