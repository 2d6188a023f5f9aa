-- The time that this database's sessions have spent at work, in milliseconds.
-- Without pg_read_all_stats, other roles' sessions show no state and no error.
SELECT oid AS database,
       pg_catalog.pg_stat_get_db_active_time(oid)
         + pg_catalog.pg_stat_get_db_idle_in_transaction_time(oid) AS busy_ms,
       pg_catalog.concat(pg_catalog.pg_stat_get_db_stat_reset_time(oid), pg_catalog.pg_postmaster_start_time()) AS epoch,
       pg_catalog.pg_has_role('pg_read_all_stats', 'USAGE') AS granted,
       pg_catalog.current_setting('track_activities')::boolean AS tracked
FROM pg_catalog.pg_database
WHERE datname = pg_catalog.current_database()
