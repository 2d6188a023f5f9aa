-- The first of several readings of a name that is a table. Takes no lock on it.
-- $1: schemas, '' for "on the search path". $2: table names.
SELECT c.oid, n.nspname AS schema, c.relname AS name
FROM unnest($1::name[], $2::name[]) WITH ORDINALITY AS reading (schema, name, rank)
JOIN pg_class c ON c.relname = reading.name AND c.relkind IN ('r', 'p')
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE n.nspname = reading.schema OR (reading.schema = '' AND pg_table_is_visible(c.oid))
ORDER BY reading.rank
LIMIT 1
