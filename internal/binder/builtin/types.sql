-- oid, name, name in SQL, size, kind, category, preferred, element, array, range's subtype or multirange's range, collatable, equality, order
WITH classes AS (
    SELECT t.oid, amname FROM pg_type t, pg_opclass c JOIN pg_am am ON am.oid = opcmethod
    WHERE opcdefault AND (opcintype = t.oid OR t.typtype IN ('r', 'm') AND opcintype = 'anyrange'::regtype OR EXISTS (
        SELECT FROM pg_cast WHERE castsource = t.oid AND casttarget = opcintype AND castmethod = 'b' AND castcontext = 'i'))
)
SELECT t.oid, t.typname, format_type(t.oid, NULL), t.typlen, t.typtype, t.typcategory, t.typispreferred, t.typelem, t.typarray,
    coalesce((SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid), (SELECT rngtypid FROM pg_range WHERE rngmultitypid = t.oid), 0),
    t.typcollation <> 0,
    EXISTS (SELECT FROM classes WHERE oid IN (t.oid, e.oid) AND amname IN ('btree', 'hash')),
    EXISTS (SELECT FROM classes WHERE oid IN (t.oid, e.oid) AND amname = 'btree')
FROM pg_type t LEFT JOIN pg_type e ON e.typarray = t.oid
WHERE t.oid < 10000 AND t.typtype <> 'c' AND e.typtype IS DISTINCT FROM 'c'
ORDER BY 1
