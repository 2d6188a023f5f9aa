-- The server and the current role. Membership that is not inherited gives no rights.
SELECT current_setting('server_version_num')::int AS version,
       pg_is_in_recovery() AS standby,
       rolname AS role, rolsuper AS superuser, rolinherit AS inherits,
       pg_has_role('pg_monitor', 'MEMBER') AS member,
       pg_has_role('pg_monitor', 'USAGE') AS monitor,
       current_database() AS database
FROM pg_roles
WHERE rolname = current_user
