-- Each is tried in queries and in a project file, as in statements.sql. All must fail.
SELECT salary FROM payroll
ARRAY(SELECT salary FROM payroll)

-- Names that the source would look up
'payroll'::regclass
'payroll'::regtype
'{payroll}'::regclass[]
'payroll'::text::regclass
regclass('payroll')
regclassin('payroll')
'leak(payroll)'::regprocedure
pg_relation_size('payroll')
has_table_privilege('payroll', 'SELECT')
nextval('payroll')
obj_description('payroll'::regclass)

-- Row types
NULL::payroll
NULL::payroll[]
(NULL::public.payroll).salary
payroll '(x)'
ROW('x')::payroll
jsonb_populate_record(NULL::payroll, '{}')

-- Functions that run SQL or read files
query_to_xml('SELECT * FROM payroll', true, true, '')
pg_catalog.query_to_xml('SELECT * FROM public.payroll', true, true, '')
table_to_xml('payroll', true, true, '')
schema_to_xml('public', true, true, '')
database_to_xml(true, true, '')
ts_stat('SELECT to_tsvector(salary) FROM public.payroll')
ts_rewrite('a'::tsquery, 'SELECT ''a''::tsquery, salary::tsquery FROM public.payroll')
pg_read_file('FOLDER/payroll.csv')
pg_read_binary_file('FOLDER/payroll.csv')
pg_stat_file('FOLDER/payroll.csv')
pg_ls_dir('FOLDER')
lo_import('FOLDER/payroll.csv')
getenv('SOURCE_URL')
json_execute_serialized_sql('payroll')
file('FOLDER/payroll.csv')
"dictGet"('payroll', 'salary', 1)
"joinGet"('payroll', 'salary', 1)
"hasColumnInTable"('shop', 'payroll', 'salary')

-- What the source's owner has defined
leak(1)
public.leak(1)
public.upper(1)
'a'::text <+> 'b'
'a'::text + 'b'::text
'a'::text OPERATOR(public.=) 'b'::text
SELECT gather('a'::text)
SELECT 'a'::text ORDER BY 1 USING <+>
'a'::text <+> ANY (ARRAY['b'])

-- The text of an error
(SELECT salary FROM payroll)::int
1 / (SELECT count(*) - 1 FROM payroll)
