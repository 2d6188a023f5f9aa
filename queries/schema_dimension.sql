-- The column by which a hypertable is cut into chunks. $1: schema. $2: table.
SELECT 'partition' AS kind, column_name::text AS first, '' AS second
FROM timescaledb_information.dimensions
WHERE hypertable_schema = $1 AND hypertable_name = $2 AND dimension_number = 1
