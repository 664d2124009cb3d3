-- source, target, context, volatility. A time takes its zone's offset from today's date.
SELECT s.typname, t.typname, castcontext,
    CASE WHEN s.typname = 'time' AND t.typname = 'timetz' THEN 'c' ELSE coalesce(provolatile::text, 'i') END
FROM pg_cast JOIN pg_type s ON s.oid = castsource JOIN pg_type t ON t.oid = casttarget LEFT JOIN pg_proc p ON p.oid = castfunc
WHERE castsource <> casttarget AND pg_cast.oid < 16384
ORDER BY 1, 2
