-- The compressed chunks of hypertable $1, with their time ranges.
SELECT format('%I.%I', chunk_schema, chunk_name) AS name,
       coalesce(greatest(date_part('epoch', range_start), 0) * 1000, 0)::int8 AS range_start,
       (least(date_part('epoch', range_end), 1e11) * 1000)::int8 AS range_end
FROM timescaledb_information.chunks
WHERE is_compressed
  AND (hypertable_schema, hypertable_name) = (
      SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = $1::int8::oid)
