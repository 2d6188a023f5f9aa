-- The condition under which a query on the parent reads only partition $1.
SELECT coalesce(pg_get_partition_constraintdef($1::int8::oid), 'true') AS condition
