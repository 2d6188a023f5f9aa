-- The limits of the server and of this database; -1 is none.
SELECT current_setting('max_connections')::int AS max_connections,
       current_setting('superuser_reserved_connections')::int AS for_superusers,
       coalesce(current_setting('reserved_connections', true)::int, 0) AS for_privileged,
       datname::text AS database, datconnlimit AS database_limit
FROM pg_database
WHERE datname = current_database()
