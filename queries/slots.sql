-- Slots that hold WAL or have lost it. One that was never used holds none.
SELECT slot_name::text AS name, active, temporary,
       coalesce(wal_status = 'lost', false) AS lost,
       greatest(CASE WHEN pg_is_in_recovery()
                     THEN greatest(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn())
                     ELSE pg_current_wal_lsn() END - restart_lsn, 0)::bigint AS retained_bytes,
       safe_wal_size AS safe_bytes
FROM pg_replication_slots
WHERE restart_lsn IS NOT NULL OR wal_status = 'lost'
ORDER BY slot_name
