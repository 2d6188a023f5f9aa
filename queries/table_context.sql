-- What is needed to compare a table's counters with their next reading.
SELECT concat(pg_stat_get_db_stat_reset_time(oid), '/', pg_stat_get_bgwriter_stat_reset_time()) AS reset_at,
       pg_snapshot_xmin(pg_current_snapshot())::xid::text AS oldest_xid,
       ARRAY(SELECT relid FROM pg_stat_get_progress_info('VACUUM') WHERE datid = d.oid AND relid IS NOT NULL) AS vacuuming
FROM pg_database d
WHERE datname = current_database()
