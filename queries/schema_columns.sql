-- A table's columns, each with the table called "sites" that has a like column: the one
-- in the same schema, or else the one on the search path. $1: the table's oid.
-- pg_get_expr is given no table, as it would lock it.
SELECT a.attname AS name, quote_ident(a.attname) AS quoted,
       format_type(coalesce(nullif(t.typbasetype, 0), t.oid), NULL) AS type,
       CASE WHEN a.attidentity <> '' THEN 'nextval'
            WHEN a.atthasdef THEN (SELECT pg_get_expr(adbin, 0) FROM pg_attrdef
                                   WHERE adrelid = a.attrelid AND adnum = a.attnum AND a.attgenerated = '')
       END AS "default",
       sites.oid AS sites_oid, sites.schema AS sites_schema, sites.name AS sites_name,
       coalesce(sites.readable, false) AS sites_readable
FROM pg_attribute a
JOIN pg_type t ON t.oid = a.atttypid
LEFT JOIN LATERAL (
    SELECT s.oid, (SELECT nspname FROM pg_namespace WHERE oid = s.relnamespace) AS schema, s.oid::regclass::text AS name,
           has_schema_privilege(s.relnamespace, 'USAGE') AND has_column_privilege(s.oid, sa.attnum, 'SELECT') AS readable
    FROM pg_class s
    JOIN pg_attribute sa ON sa.attrelid = s.oid AND sa.attname = a.attname
    CROSS JOIN (SELECT (SELECT relnamespace FROM pg_class WHERE oid = $1::oid) AS schema) own
    WHERE s.relname = 'sites' AND s.relkind IN ('r', 'p', 'v', 'm') AND s.oid <> $1::oid
      AND (s.relnamespace = own.schema OR pg_table_is_visible(s.oid))
      AND (SELECT typcategory FROM pg_type WHERE oid = sa.atttypid) = t.typcategory
    ORDER BY s.relnamespace <> own.schema
    LIMIT 1
) sites ON true
WHERE a.attrelid = $1::oid AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attnum
