-- Standbys and subscribers, oldest connection first. Needs pg_monitor.
-- Backups and pg_receivewal replay nothing, which leaves them out.
SELECT r.pid,
       coalesce(r.application_name, '') AS application,
       coalesce(host(r.client_addr), '') AS address,
       coalesce(CASE WHEN NOT s.temporary THEN s.slot_name::text END, '') AS slot,
       (coalesce(r.replay_lsn, s.confirmed_flush_lsn) - '0/0')::bigint AS replayed,
       coalesce(extract(epoch FROM r.replay_lag), 0)::float8 AS reported_lag
FROM pg_stat_replication r
LEFT JOIN pg_replication_slots s ON s.active_pid = r.pid
WHERE r.state IN ('catchup', 'streaming', 'stopping')
  AND coalesce(r.replay_lsn, s.confirmed_flush_lsn) IS NOT NULL
  -- A subscription's first copy of a table comes and goes.
  AND coalesce(s.slot_name, '') NOT LIKE 'pg\_%\_sync\_%'
ORDER BY r.backend_start, r.pid
