-- Only the functions that other catalogs refer to.
SELECT oid, proname, pronamespace, proowner, prolang, prokind, proisstrict, provolatile, proparallel, pronargs, prorettype, proargtypes
FROM pg_proc
WHERE oid IN (SELECT unnest(ARRAY[typsubscript, typinput, typoutput, typreceive, typsend, typmodin, typmodout]) FROM pg_type WHERE oid < 10000
    UNION SELECT amhandler FROM pg_am WHERE oid < 10000)
    OR proname IN ('enum_in', 'enum_out', 'enum_recv', 'enum_send')
ORDER BY 1
