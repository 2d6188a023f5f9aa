-- How to read each of the parts $1, whose site and device-time columns are $2 and $3.
-- A grant on a partitioned table does not reach its partitions, so those without
-- one are read through the parent, under their partition constraint.
SELECT c.oid::int8 AS oid,
       format('%I.%I', n.nspname, c.relname) AS name,
       has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE') AS granted,
       i.site_option, i.time_option
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN LATERAL (
    SELECT x.indoption[0] AS site_option, x.indoption[1] AS time_option
    FROM pg_index x
    JOIN pg_attribute site ON site.attrelid = x.indrelid AND site.attnum = x.indkey[0]
    JOIN pg_attribute device ON device.attrelid = x.indrelid AND device.attnum = x.indkey[1]
    JOIN pg_opclass class ON class.oid = x.indclass[0]
    JOIN pg_am method ON method.oid = class.opcmethod
    WHERE x.indrelid = c.oid AND x.indisvalid AND x.indpred IS NULL AND x.indnkeyatts >= 2
      AND site.attname = $2 AND device.attname = $3
      AND method.amname = 'btree' AND class.opcdefault AND x.indcollation[0] = site.attcollation
    LIMIT 1
) i ON true
WHERE c.oid = ANY ($1::int8[]::oid[])
