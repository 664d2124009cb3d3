-- name, kind, volatility, strict, returns a set, result, arguments, variadic element, argument names, defaults, output columns, direct arguments
WITH lists (volatility, names) AS (VALUES
    -- Functions that an engine may be asked to run. All aggregates, window functions and operators are allowed too.
    (NULL, '
        abs cbrt ceil ceiling degrees div exp factorial floor gcd lcm ln log log10 min_scale mod pi pow power radians random round
        scale sign sqrt trim_scale trunc width_bucket acos acosd acosh asin asind asinh atan atan2 atan2d atand atanh cos cosd cosh
        cot cotd sin sind sinh tan tand tanh
        ascii bit_count bit_length btrim char_length character_length chr concat concat_ws convert convert_from convert_to decode
        encode format get_bit get_byte initcap is_normalized left length like_escape lower lpad ltrim md5 normalize octet_length
        overlay parse_ident position quote_ident quote_literal quote_nullable repeat replace reverse right rpad rtrim set_bit
        set_byte sha224 sha256 sha384 sha512 similar_to_escape split_part starts_with string_to_array string_to_table strpos
        substr substring to_ascii to_hex translate unistr upper hashtext hashtextextended
        regexp_count regexp_instr regexp_like regexp_match regexp_matches regexp_replace regexp_split_to_array
        regexp_split_to_table regexp_substr
        age clock_timestamp date_bin date_part date_trunc extract isfinite justify_days justify_hours justify_interval make_date
        make_interval make_time make_timestamp make_timestamptz overlaps timeofday timezone to_char to_date to_number to_timestamp
        array_append array_cat array_dims array_fill array_length array_lower array_ndims array_position array_positions
        array_prepend array_remove array_replace array_to_string array_upper cardinality trim_array unnest generate_series
        generate_subscripts
        array_to_json row_to_json to_json to_jsonb json_array_elements json_array_elements_text json_array_length json_build_array
        json_build_object json_each json_each_text json_extract_path json_extract_path_text json_object json_object_keys
        json_strip_nulls json_to_record json_to_recordset json_typeof jsonb_array_elements jsonb_array_elements_text
        jsonb_array_length jsonb_build_array jsonb_build_object jsonb_each jsonb_each_text jsonb_exists jsonb_exists_all
        jsonb_exists_any jsonb_extract_path jsonb_extract_path_text jsonb_insert jsonb_object jsonb_object_keys jsonb_path_exists
        jsonb_path_match jsonb_path_query jsonb_path_query_array jsonb_path_query_first jsonb_pretty jsonb_set jsonb_set_lax
        jsonb_strip_nulls jsonb_to_record jsonb_to_recordset jsonb_typeof
        daterange int4range int8range numrange tsrange tstzrange datemultirange int4multirange int8multirange nummultirange
        tsmultirange tstzmultirange multirange isempty lower_inc lower_inf range_merge upper_inc upper_inf
        abbrev broadcast family host hostmask inet_merge inet_same_family masklen netmask network set_masklen
        area box center circle diameter height isclosed isopen line lseg npoints point polygon radius slope width
        phraseto_tsquery plainto_tsquery setweight strip to_tsquery to_tsvector ts_headline ts_rank ts_rank_cd websearch_to_tsquery
        enum_first enum_last enum_range gen_random_uuid num_nonnulls num_nulls pg_column_size pg_size_bytes pg_size_pretty pg_typeof'),
    ('c', 'now statement_timestamp transaction_timestamp'),
    -- Functions of the session or of pg_catalog, which Cubist answers itself.
    ('y', '
        current_database current_schema current_schemas current_setting current_user getdatabaseencoding inet_client_addr
        inet_client_port inet_server_addr inet_server_port pg_backend_pid pg_cancel_backend pg_client_encoding pg_is_in_recovery
        pg_advisory_unlock_all pg_my_temp_schema pg_is_other_temp_schema pg_postmaster_start_time pg_terminate_backend session_user set_config version
        col_description obj_description shobj_description format_type oidvectortypes pg_char_to_encoding pg_encoding_to_char
        pg_encoding_max_length to_regclass to_regnamespace to_regproc to_regrole to_regtype
        has_any_column_privilege has_column_privilege has_database_privilege has_function_privilege has_schema_privilege
        has_sequence_privilege has_table_privilege has_tablespace_privilege has_type_privilege pg_has_role
        pg_collation_is_visible pg_function_is_visible pg_opclass_is_visible pg_operator_is_visible pg_table_is_visible
        pg_type_is_visible pg_conversion_is_visible pg_statistics_obj_is_visible pg_ts_config_is_visible
        pg_opfamily_is_visible pg_ts_dict_is_visible pg_ts_parser_is_visible pg_ts_template_is_visible pg_get_function_sqlbody pg_partition_tree
        pg_available_extensions
        pg_get_constraintdef pg_get_expr pg_get_function_arguments pg_get_function_identity_arguments pg_get_function_result
        pg_get_functiondef pg_get_indexdef pg_get_keywords pg_get_partition_constraintdef pg_get_partkeydef pg_get_ruledef
        pg_get_serial_sequence pg_get_statisticsobjdef pg_get_statisticsobjdef_columns pg_get_triggerdef pg_get_userbyid
        pg_get_viewdef pg_options_to_table pg_partition_ancestors pg_relation_is_publishable pg_tablespace_location
        pg_timezone_names pg_database_size pg_indexes_size pg_relation_size pg_table_size pg_tablespace_size
        pg_total_relation_size pg_stat_get_numscans _pg_expandarray')
), allowed AS (
    SELECT volatility, name FROM lists, regexp_split_to_table(names, '\s+') name
), routines AS (
    SELECT proname AS name, CASE WHEN aggkind = 'o' THEN 's' WHEN aggkind = 'h' THEN 'h' ELSE prokind::text END AS kind,
        CASE WHEN proname = 'age' AND proargtypes[0] = 'xid'::regtype THEN 'y'
            WHEN proname = 'age' AND pronargs = 1 OR proname = 'timezone' AND proargtypes[1] = 'timetz'::regtype THEN 'c'
            ELSE coalesce(volatility, provolatile::text) END AS volatility,
        p.oid AS function, prorettype AS result, proargtypes::oid[] AS arguments, coalesce(aggnumdirectargs, 0) AS direct
    FROM pg_proc p LEFT JOIN pg_aggregate ON aggfnoid = p.oid LEFT JOIN allowed ON name = proname
    WHERE (name IS NOT NULL OR prokind IN ('a', 'w')) AND p.oid < 16384
    UNION ALL
    SELECT oprname, 'o', provolatile::text, p.oid, oprresult, array_remove(ARRAY[oprleft, oprright], 0::oid), 0
    FROM pg_operator o JOIN pg_proc p ON p.oid = oprcode WHERE o.oid < 16384
)
SELECT name, kind, volatility, proisstrict AND kind IN ('f', 'o'), proretset, (SELECT typname FROM pg_type WHERE oid = result),
    array_to_string(ARRAY(SELECT typname FROM unnest(arguments) WITH ORDINALITY a (oid, n) JOIN pg_type USING (oid) ORDER BY n), ' ')
        COLLATE "C",
    coalesce((SELECT typname FROM pg_type WHERE oid = provariadic), ''),
    coalesce(array_to_string(proargnames[:pronargs], ' '), ''),
    coalesce(regexp_replace(pg_get_expr(proargdefaults, 0), '::\w+|[,'']', '', 'g'), ''),
    array_to_string(ARRAY(SELECT n || ' ' || typname FROM unnest(proargnames, proallargtypes, proargmodes) WITH ORDINALITY o (n, oid, mode, i)
        JOIN pg_type USING (oid) WHERE mode = 'o' ORDER BY i), ' '),
    direct
FROM routines JOIN pg_proc ON oid = function
ORDER BY 1, 7
