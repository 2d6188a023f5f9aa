-- The columns of table $1, and what else the statements that read it depend on.
SELECT a.attname::text AS name,
       format_type(a.atttypid, a.atttypmod) AS type,
       coalesce('COLLATE ' || nullif(a.attcollation, 0)::regcollation::text, '') AS collate,
       coalesce(nullif(t.typbasetype, 0), t.oid) IN ('timestamptz'::regtype, 'timestamp'::regtype) AS is_time,
       getdatabaseencoding() = 'SQL_ASCII' AS raw_bytes,
       to_regclass('timescaledb_information.chunks') IS NOT NULL AS timescale
FROM pg_attribute a
JOIN pg_type t ON t.oid = a.atttypid
WHERE a.attrelid = $1::int8::oid AND a.attnum > 0 AND NOT a.attisdropped
