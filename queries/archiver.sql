-- Segments that wait for the archiver, and how it fares. Needs pg_monitor.
SELECT (SELECT count(*) FROM pg_ls_archive_statusdir() WHERE name LIKE repeat('_', 24) || '.ready') AS waiting,
       archived_count AS archived,
       coalesce(last_failed_time > coalesce(last_archived_time, '-infinity'), false) AS failing,
       coalesce(stats_reset::text, '') AS reset_at
FROM pg_stat_archiver
