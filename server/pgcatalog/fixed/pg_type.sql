SELECT t.oid, t.typname, t.typnamespace, t.typowner, t.typlen, t.typbyval, t.typtype, t.typcategory, t.typispreferred, t.typisdefined, t.typdelim,
    t.typsubscript::oid, t.typelem, t.typarray, t.typinput::oid, t.typoutput::oid, t.typreceive::oid, t.typsend::oid, t.typmodin::oid,
    t.typmodout::oid, t.typalign, t.typstorage, t.typtypmod, t.typcollation
FROM pg_type t LEFT JOIN pg_type e ON e.typarray = t.oid
WHERE t.oid < 10000 AND t.typtype <> 'c' AND e.typtype IS DISTINCT FROM 'c'
ORDER BY 1
