-- Client sessions, which alone count against connection limits. Without
-- pg_monitor the type of other roles' sessions is hidden, and workers count too.
SELECT pg_get_userbyid(usesysid)::text AS role,
       coalesce(application_name, '') AS application,
       count(*)::int AS sessions,
       count(*) FILTER (WHERE datid = (SELECT oid FROM pg_database WHERE datname = current_database()))::int AS here
FROM pg_stat_get_activity(NULL)
WHERE coalesce(backend_type, 'client backend') = 'client backend' AND datid IS NOT NULL AND usesysid IS NOT NULL
GROUP BY usesysid, application_name
ORDER BY sessions DESC, role, application
