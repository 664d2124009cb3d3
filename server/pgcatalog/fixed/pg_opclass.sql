SELECT oid, opcmethod, opcname, opcnamespace, opcowner, opcfamily, opcintype, opcdefault, opckeytype
FROM pg_opclass
WHERE oid < 16384 AND opcdefault AND opcmethod = (SELECT oid FROM pg_am WHERE amname = 'btree')
ORDER BY opcintype
