-- Each query, ended by a semicolon, gives the same in PostgreSQL. "ours" stands for the visible schemas, and "declined"
-- marks those that package loops leaves to DuckDB.

-- Relations and columns.
SELECT n.nspname, relname, relkind, relnatts, relhasindex, relpersistence, relispartition
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname IN ours ORDER BY 1, 2;
SELECT attrelid::regclass, attname, attnum, atttypid::regtype, format_type(atttypid, atttypmod), attlen, atttypmod, attnotnull, attndims,
    attbyval, attalign, attstorage, attisdropped, atthasdef, attidentity, attgenerated, col_description(attrelid, attnum)
FROM pg_attribute WHERE attrelid IN ('part'::regclass, 'cheap'::regclass, '"Odd Names"."Order"'::regclass) AND attnum > 0
ORDER BY attrelid::regclass::text COLLATE "C", attnum;
SELECT attname, collname FROM pg_attribute LEFT JOIN pg_collation c ON c.oid = attcollation WHERE attrelid = 'maker'::regclass AND attnum > 0 ORDER BY attnum;
SELECT relname, obj_description(oid, 'pg_class'), obj_description(oid), pg_table_is_visible(oid), oid::regclass
FROM pg_class WHERE relname IN ('part', 'cheap', 'maker') ORDER BY 1, 4;
SELECT objsubid, description, classoid::regclass FROM pg_description WHERE objoid = 'part'::regclass ORDER BY 1;
SELECT schemaname, tablename, hasindexes FROM pg_tables WHERE schemaname IN ours ORDER BY 1, 2;
SELECT viewname FROM pg_views WHERE schemaname IN ours UNION ALL SELECT matviewname FROM pg_matviews ORDER BY 1;
SELECT relname FROM pg_stat_user_tables WHERE schemaname = 'public' ORDER BY 1 DESC LIMIT 2 OFFSET 1;
SELECT c.tableoid::regclass, c.relname, am.amname FROM pg_class c LEFT JOIN pg_am am ON am.oid = c.relam WHERE relname ~ '^(maker_|cheap$)' ORDER BY 2;

-- Keys.
SELECT conname, contype, conrelid::regclass, confrelid::regclass, conindid::regclass, conkey, confkey, confupdtype, confmatchtype, convalidated,
    pg_get_constraintdef(c.oid), pg_get_constraintdef(c.oid, true)
FROM pg_constraint c JOIN pg_namespace n ON n.oid = connamespace WHERE nspname IN ours ORDER BY 1;
SELECT indexrelid::regclass, indkey, indkey[0], indkey[1], indkey::text, indoption::varchar, indnatts, indisprimary, indisunique, pg_get_indexdef(indexrelid),
    pg_get_indexdef(indexrelid, 1, true), array_lower(indkey, 1), array_upper(indkey, 1), 2 = ANY (indkey), indpred IS NULL
FROM pg_index WHERE indrelid IN ('part'::regclass, 'maker'::regclass) ORDER BY indexrelid::regclass::text COLLATE "C";
SELECT * FROM pg_indexes WHERE schemaname IN ours ORDER BY indexname;
SELECT a.attname, k.n FROM pg_index i, unnest(i.indkey) WITH ORDINALITY k (number, n), pg_attribute a
WHERE i.indrelid = 'part'::regclass AND a.attrelid = i.indrelid AND a.attnum = k.number ORDER BY 2 DESC;
SELECT unnest(indkey), generate_subscripts(indkey, 1), unnest(ARRAY['a']) FROM pg_index WHERE indrelid = 'part'::regclass;
SELECT (k).x, (k).n FROM (SELECT information_schema._pg_expandarray(indkey) AS k FROM pg_index WHERE indrelid = 'part'::regclass) s ORDER BY 2;
SELECT conname, ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = ANY (confkey) ORDER BY attnum DESC)
FROM pg_constraint WHERE contype = 'f' ORDER BY 1;
SELECT conname, n, conkey[n], confkey[n] FROM pg_constraint, generate_series(1, 32) n WHERE contype = 'f' AND conkey[n] IS NOT NULL ORDER BY 1, 2;
SELECT opcname FROM pg_index JOIN pg_opclass o ON o.oid = indclass[1] WHERE indrelid = 'part'::regclass;

-- Types and functions.
SELECT typname, typtype, typcategory, typlen, typelem::regtype, typarray::regtype, typinput, format_type(oid, NULL), pg_type_is_visible(oid)
FROM pg_type WHERE typname IN ('int4', '_int4', 'bpchar', 'char', 'mood', '_mood', 'timestamptz', 'numrange') ORDER BY 1;
SELECT enumlabel, enumsortorder FROM pg_enum WHERE enumtypid = 'mood'::regtype ORDER BY 2;
SELECT t.typname, p.proname FROM pg_type t JOIN pg_proc p ON p.oid = t.typreceive WHERE t.oid BETWEEN 1000 AND 1009 ORDER BY t.oid;
SELECT typname FROM pg_type WHERE typinput = 'array_in'::regproc AND oid BETWEEN 600 AND 1001 ORDER BY oid DESC;
SELECT format_type(1700, 655366), format_type(1042, -1), format_type(1043, 14), format_type(1015, 14), format_type(0, NULL), format_type(99, 1), format_type(NULL, 1);
SELECT pg_get_function_arguments(oid), pg_get_function_result(oid), prokind FROM pg_proc WHERE proname = 'sqrt' ORDER BY 1;
SELECT 'int'::regtype, 'varchar(3)[]'::regtype, 'mood[]'::regtype, 23::regtype, 'int8'::regtype::oid, 'pg_class'::regclass::int, 99::regclass, pg_typeof(1.5);
SELECT 'sqrt(numeric)'::regprocedure, 'round( numeric, int )'::regprocedure, 'now()'::regprocedure, pg_get_function_result('sqrt(float8)'::regprocedure), to_regproc('sqrt');
SELECT pg_typeof(relnatts + 1), pg_typeof(count(*)) FROM pg_class WHERE relname = 'part' GROUP BY relnatts;
SELECT 'mood[][]'::regtype, has_function_privilege('sqrt(numeric)', 'execute'), has_column_privilege('part', 99::int2, 'select');
SELECT oid::regclass::varchar(3), oid::regclass::char(5), format('TABLE %s', oid::regclass), quote_literal(oid::regclass), json_build_object('name', oid::regclass)
FROM pg_class WHERE relname = 'part';
SELECT array_position(indkey, 2::int2), array_position(indkey::int2[], 1::int2), array_position(indkey, 9::int2) FROM pg_index WHERE indrelid = 'part'::regclass;
SELECT default_version FROM pg_available_extensions() WHERE name = 'nothing';
SELECT to_regclass('nothing'), to_regclass('"Odd Names".maker'), to_regtype('nothing'), to_regnamespace('public'), 'public'::regnamespace::oid;
SELECT word, catcode FROM pg_get_keywords() WHERE word LIKE 'sel%' OR word = 'abort' ORDER BY 1;
SELECT name, utc_offset FROM pg_timezone_names WHERE name IN ('Asia/Tokyo', 'UTC') ORDER BY 1;
SELECT has_table_privilege('part', 'select'), has_schema_privilege('public', 'USAGE'), has_column_privilege('part', 'price', 'select'),
    has_table_privilege(99, 'select'), pg_encoding_to_char(6);
SELECT quote_ident('Order'), quote_ident('part'), quote_ident('select'), quote_literal('it''s'), format('%I.%I = %L, %s', 'a b', relname, relkind, relnatts),
    parse_ident('A."B"'), string_to_array('a, b', ', '), pg_size_pretty(123456789::bigint)
FROM pg_class WHERE relname = 'part';
SELECT json_build_object('name', relname, 'kind', relkind, 'oid', relam, 'columns', relnatts, 'options', reloptions) FROM pg_class WHERE relname = 'part';
SELECT relname, (SELECT json_build_object('start', seqstart) FROM pg_sequence WHERE seqrelid = c.oid) FROM pg_class c WHERE relname = 'part';

-- The standard's views.
SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE table_schema IN ours ORDER BY 1, 2;
SELECT table_name, column_name, ordinal_position, column_default, is_nullable, data_type, character_maximum_length, character_octet_length,
    numeric_precision, numeric_precision_radix, numeric_scale, datetime_precision, interval_type, collation_name, udt_schema, udt_name
FROM information_schema.columns WHERE table_schema IN ours ORDER BY table_schema, 1, 3;
SELECT constraint_name, table_name, constraint_type FROM information_schema.table_constraints
WHERE table_schema IN ours AND constraint_type <> 'CHECK' ORDER BY 1;
SELECT constraint_name, table_name, column_name, ordinal_position, position_in_unique_constraint
FROM information_schema.key_column_usage WHERE table_schema IN ours ORDER BY 1, 4;
SELECT constraint_name, table_name, column_name FROM information_schema.constraint_column_usage WHERE table_schema IN ours ORDER BY 1, 3;
SELECT constraint_name, unique_constraint_schema, unique_constraint_name, match_option, update_rule, delete_rule
FROM information_schema.referential_constraints ORDER BY 1;
SELECT character_set_name, form_of_use FROM information_schema.character_sets;

-- Any SQL.
SELECT relkind, count(*), count(DISTINCT relnatts), min(relname), max(relnatts), bool_and(relhasindex), bool_or(relhasindex),
    string_agg(relname, '/' ORDER BY relname DESC), array_agg(relnatts ORDER BY relname) FILTER (WHERE relnatts > 1)
FROM pg_class WHERE relnamespace = 'public'::regnamespace GROUP BY 1 HAVING count(*) > 0 ORDER BY 1;
SELECT count(*), max(relname), array_agg(relname) FROM pg_class WHERE relname = 'nothing';
/* declined */ SELECT attname, row_number() OVER (PARTITION BY attnotnull ORDER BY attname), sum(attnum) OVER (ORDER BY attnum)
FROM pg_attribute WHERE attrelid = 'part'::regclass AND attnum > 0 ORDER BY attnum;
SELECT attname, row_number() OVER (PARTITION BY attnotnull ORDER BY attname DESC) FROM pg_attribute WHERE attrelid = 'part'::regclass AND attnum > 0 ORDER BY attnum;
SELECT DISTINCT relkind, relhasindex FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1 DESC, 2;
SELECT DISTINCT ON (relkind) relkind, relname FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1, 2;
SELECT relname, (SELECT count(*) FROM pg_constraint WHERE conrelid = c.oid), (SELECT conname FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p'),
    EXISTS (SELECT FROM pg_constraint WHERE confrelid = c.oid), c.oid NOT IN (SELECT indrelid FROM pg_index),
    relnatts > ALL (SELECT indnatts FROM pg_index WHERE indrelid = c.oid), NULL::int IN (SELECT indnatts FROM pg_index WHERE indrelid = c.oid)
FROM pg_class c WHERE relnamespace = 'public'::regnamespace ORDER BY 1;
SELECT c.relname, k.conname FROM pg_class c LEFT JOIN pg_constraint k ON k.conrelid = c.oid AND c.relname = 'part'
WHERE c.relnamespace = 'public'::regnamespace AND c.relkind <> 'i' ORDER BY 1, 2 NULLS FIRST;
SELECT c.relname FROM pg_class c LEFT JOIN pg_index i ON i.indrelid = c.oid WHERE i.indrelid IS NULL AND c.relnamespace = 'public'::regnamespace ORDER BY 1;
SELECT c.relname, i.relname FROM pg_class c LEFT JOIN (pg_index x JOIN pg_class i ON i.oid = x.indexrelid AND NOT x.indisprimary) ON x.indrelid = c.oid
WHERE c.relname IN ('maker', 'part') ORDER BY 1, 2;
/* declined */ SELECT t.tablename, v.viewname FROM (SELECT * FROM pg_tables WHERE schemaname = 'public') t
    FULL JOIN (SELECT * FROM pg_views WHERE schemaname = 'public') v ON t.tablename = v.viewname ORDER BY 1, 2;
SELECT c.relname, last.attname FROM pg_class c LEFT JOIN LATERAL (
    SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 2 ORDER BY attnum DESC LIMIT 1) last ON true
WHERE c.relnamespace = 'public'::regnamespace AND c.relkind <> 'i' ORDER BY 1;
/* declined */ WITH RECURSIVE reached (relation, depth) AS (
    SELECT 'maker'::regclass::oid, 0 UNION SELECT conrelid, depth + 1 FROM reached JOIN pg_constraint ON confrelid = relation)
SELECT relation::regclass, depth FROM reached ORDER BY 2;
/* declined */ WITH named AS (SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace) SELECT * FROM named EXCEPT SELECT conname FROM pg_constraint ORDER BY 1;
SELECT tablename FROM pg_tables WHERE schemaname IN ours UNION SELECT 'extra' ORDER BY 1;
SELECT v.kind, count(c.oid) FROM (VALUES ('m'), ('x')) v (kind) LEFT JOIN pg_class c ON c.relkind::text = v.kind GROUP BY 1 ORDER BY 1;
/* declined */ SELECT relname, CASE relkind WHEN 'r' THEN 'table' WHEN 'v' THEN 'view' END, upper(relname) || '!', relnatts / 3, avg(relnatts) OVER ()
FROM pg_class WHERE relname OPERATOR(pg_catalog.~) '^(part|cheap)$' COLLATE pg_catalog.default ORDER BY 1;
/* declined */ SELECT count(*) FROM pg_am a, pg_am b, generate_series(1, 5000);
WITH named AS (SELECT relname FROM pg_class WHERE relname LIKE 'maker_%') SELECT * FROM named a, named b WHERE a.relname <= b.relname ORDER BY 1, 2;
SELECT typname FROM pg_type WHERE oid = (SELECT max(atttypid) FROM pg_attribute WHERE attrelid = 'maker'::regclass);
SELECT relname, 'price' = ANY (ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid OR c.oid IS NULL)) FROM pg_class c
WHERE relname IN ('part', 'totals') ORDER BY 1;
SELECT typname FROM pg_type WHERE oid IN (16, 700, 1700, 2950) ORDER BY oid DESC;

-- Errors.
SELECT 'nothing'::regclass;
SELECT 'elsewhere.public.part'::regclass;
SELECT has_column_privilege('part', 'nothing', 'select');
SELECT 'sqrt'::regproc;
SELECT 'sqrt(text)'::regprocedure;
SELECT has_table_privilege('nothing', 'select');
SELECT has_table_privilege('part', 'eat');
SELECT (SELECT relname FROM pg_class) FROM pg_am;
SELECT 1 / (relnatts - relnatts) FROM pg_class WHERE relname = 'part';
