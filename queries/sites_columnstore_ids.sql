-- The sites with rows in one slice of a compressed chunk.
SELECT {{id}}
FROM (SELECT site FROM {{rows}} WHERE {{slice}} GROUP BY site) AS present
WHERE site IS NOT NULL
