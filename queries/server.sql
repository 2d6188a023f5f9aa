-- What every other source needs to know first. Any role may run it, on any host.
SELECT current_setting('server_version_num')::int AS version,
       pg_is_in_recovery() AS standby,
       pg_postmaster_start_time() AS started_at,
       -- A crash leaves the start time as it was, but moves this.
       coalesce(pg_stat_get_bgwriter_stat_reset_time()::text, '') AS recovered_at,
       current_user::text AS role,
       pg_has_role('pg_monitor', 'USAGE') AS monitor,
       pg_has_role('pg_read_all_stats', 'USAGE') AS sees_stats,
       current_setting('track_counts')::bool AS tracks_counts,
       current_setting('archive_mode') AS archive_mode,
       pg_size_bytes(current_setting('wal_segment_size')) AS segment_bytes,
       CASE WHEN pg_has_role('pg_read_all_settings', 'USAGE')
            THEN current_setting('data_directory') ELSE '' END AS data_directory,
       coalesce((SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'), '') AS timescale
