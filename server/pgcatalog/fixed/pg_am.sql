SELECT oid, amname, amhandler::oid, amtype FROM pg_am WHERE oid < 10000 ORDER BY 1
