-- A standby's view of itself. Needs pg_monitor.
SELECT (pg_last_wal_replay_lsn() - '0/0')::bigint AS replayed,
       (greatest(r.latest_end_lsn, pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn()) - '0/0')::bigint AS head,
       coalesce(r.status = 'streaming', false) AS streaming,
       pg_is_wal_replay_paused() AS paused,
       greatest(extract(epoch FROM clock_timestamp() -
           coalesce(pg_last_xact_replay_timestamp(), pg_postmaster_start_time())), 0)::float8 AS commit_age
FROM (SELECT) AS always
LEFT JOIN pg_stat_wal_receiver r ON true
