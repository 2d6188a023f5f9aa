-- The newest row of each of up to $1 sites, at one descent of the index for each.
WITH RECURSIVE newest AS (
    (SELECT site, device, received FROM {{rows}}
     WHERE {{start}} AND device IS NOT NULL
     ORDER BY {{order}} LIMIT 1)
    UNION ALL
    SELECT following.*
    FROM newest, LATERAL (
        SELECT site, device, received FROM {{rows}}
        WHERE site {{after}} newest.site AND device IS NOT NULL
        ORDER BY {{order}} LIMIT 1
    ) AS following
)
SELECT {{id}}, date_part('epoch', device::timestamptz), date_part('epoch', received::timestamptz)
FROM newest
LIMIT $1
