-- A count, up to $1, and a hash of the ids that the user's known_sites query gives.
SELECT count(*) AS rows, coalesce(sum(hashtextextended(site::text COLLATE "C", 0) >> 20), 0)::int8 AS hash
FROM (
    SELECT site FROM (
{{known}}
    ) AS known(site)
    LIMIT $1
) AS listed
