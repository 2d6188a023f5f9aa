-- Whether sessions can be seen at all. Without pg_read_all_stats, those of other
-- roles show no state, and there is no error.
SELECT oid AS database,
       pg_catalog.pg_has_role('pg_read_all_stats', 'USAGE') AS granted,
       pg_catalog.current_setting('track_activities')::boolean AS tracked
FROM pg_catalog.pg_database
WHERE datname = pg_catalog.current_database()
