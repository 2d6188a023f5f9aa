-- The cluster and its timeline. The WAL file's name shows a promotion at once,
-- whereas the control file shows it only after the next checkpoint.
SELECT system_identifier || '/' ||
       CASE WHEN pg_is_in_recovery() THEN 'standby'
            ELSE left(pg_walfile_name(pg_current_wal_lsn()), 8) END AS lineage
FROM pg_control_system()
