-- For each site in $1, the last to arrive of its $3 newest rows before the time in $2.
-- "BETWEEN" rather than "=" keeps the planner off an index on time alone.
SELECT wanted.hex, date_part('epoch', device::timestamptz), date_part('epoch', received::timestamptz)
FROM unnest($1::text[], $2::float8[]) AS wanted(hex, before),
LATERAL (
    SELECT device, received
    FROM (
        SELECT device, received FROM {{rows}}
        WHERE site BETWEEN {{wanted}} AND {{wanted}} AND device < to_timestamp(wanted.before)
        ORDER BY {{order}} LIMIT $3
    ) AS candidate
    ORDER BY received DESC NULLS LAST, device DESC LIMIT 1
) AS found
