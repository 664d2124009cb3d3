-- The names of the functions that a user might call, allowed or not.
SELECT DISTINCT proname FROM pg_proc p
WHERE pronamespace = 'pg_catalog'::regnamespace AND NOT (proargtypes::oid[] || prorettype) && '{internal,cstring,trigger}'::regtype[]::oid[]
    AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = p.oid AND deptype = 'e')
    AND p.oid NOT IN (SELECT oprcode FROM pg_operator UNION SELECT amproc FROM pg_amproc UNION SELECT typsend FROM pg_type
        UNION SELECT aggtransfn FROM pg_aggregate UNION SELECT aggfinalfn FROM pg_aggregate)
ORDER BY 1
