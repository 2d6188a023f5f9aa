-- A walk back through the rows of each site in $1, until it has crossed $3 gaps between
-- arrivals. A hop is $2 seconds or half the row's lag, so that it crosses a batch or a
-- replay in a few hops and still lands in every batch.
SELECT wanted.hex, date_part('epoch', device::timestamptz), date_part('epoch', received::timestamptz)
FROM unnest($1::text[]) AS wanted(hex),
LATERAL (
    WITH RECURSIVE walk AS (
        (SELECT site, device, received, 0 AS gaps FROM {{rows}}
         WHERE site BETWEEN {{wanted}} AND {{wanted}} AND device <= now()
         ORDER BY {{order}} LIMIT 1)
        UNION ALL
        SELECT older.*,
               walk.gaps + (coalesce(walk.received, walk.device) - coalesce(older.received, older.device)
                            >= greatest(older.received - older.device, $2::float8 * interval '1 s'))::int
        FROM walk, LATERAL (
            SELECT site, device, received FROM {{rows}}
            WHERE site BETWEEN walk.site AND walk.site AND device > 'epoch'
              AND device <= walk.device - greatest((walk.received - walk.device) / 2, $2::float8 * interval '1 s')
            ORDER BY {{order}} LIMIT 1
        ) AS older
        WHERE walk.gaps < $3 AND walk.device > 'epoch'
    )
    SELECT device, received FROM walk LIMIT 100
) AS found
