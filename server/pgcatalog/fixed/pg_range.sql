SELECT rngtypid, rngsubtype, rngmultitypid FROM pg_range WHERE rngtypid < 10000 ORDER BY 1
