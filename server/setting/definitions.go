package setting

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/charset"
)

// Definition describes one setting.
type Definition struct {
	Name, Boot  string
	Syntax      Syntax
	Description string
	Reported    bool // clients are told when it changes
	// apply derives the fields that depend on it from a canonical value.
	apply func(c *Values, to string)
	// Mode is set for one that belongs to the current transaction.
	Mode func(*Modes) *string
}

// The isolation levels that differ.
const (
	readCommitted  = "read committed"
	RepeatableRead = "repeatable read"
)

// All are in the order of their names.
var All = sortedDefinitions(slices.Concat(cubistSettings, effectiveSettings, transactionSettings, fixedSettings, inertSettings()))

var cubistSettings = []*Definition{
	{Name: "cubist.pushdown", Boot: "on", Syntax: boolean, Description: "Lets a query read the source's tables.",
		apply: func(c *Values, to string) { c.Options.NoPushdown = to == "off" }},
	{Name: "cubist.cubes", Boot: "on", Syntax: boolean, Description: "Lets cubes answer queries.",
		apply: func(c *Values, to string) { c.Options.NoCubes = to == "off" }},
	{Name: "cubist.cache", Boot: "on", Syntax: boolean, Description: "Reuses the results of slow hits.",
		apply: func(c *Values, to string) { c.Options.NoCache = to == "off" }},
	{Name: "cubist.max_staleness", Boot: "off", Syntax: staleness, Description: "Reads from the source what was not verified within this time.",
		apply: func(c *Values, to string) { c.Options.Bounded, c.Options.MaxStaleness = to != "off", durationOf(to) }},
}

var effectiveSettings = []*Definition{
	{Name: "application_name", Syntax: applicationName, Reported: true, Description: "Names the client in pg_stat_activity.",
		apply: func(c *Values, to string) { c.Application = to }},
	{Name: "client_encoding", Boot: "UTF8", Syntax: encoding, Reported: true, Description: "Sets the encoding of the client's text.",
		apply: func(c *Values, to string) { c.Charset = charset.Find(to) }},
	{Name: "client_min_messages", Boot: "notice", Description: "Sets the least severe message that is sent.",
		Syntax: oneOf("debug5", "debug4", "debug3", "debug2", "debug1", "log", "info", "notice", "warning", "error"),
		apply: func(c *Values, to string) {
			c.HideNotices, c.HideWarnings = to == "warning" || to == "error", to == "error"
		}},
	{Name: "DateStyle", Boot: "ISO, MDY", Syntax: dateStyle, Reported: true, Description: "Sets how dates are written and read.",
		apply: func(c *Values, to string) { c.Options.Settings.DateStyle = to }},
	{Name: "IntervalStyle", Boot: "postgres", Reported: true, Description: "Sets how intervals are written.",
		Syntax: oneOf("postgres", "postgres_verbose", "sql_standard", "iso_8601"),
		apply:  func(c *Values, to string) { c.Options.Settings.IntervalStyle = to }},
	{Name: "TimeZone", Boot: "UTC", Syntax: timeZone, Reported: true, Description: "Sets the time zone.",
		apply: func(c *Values, to string) { c.Options.Settings.TimeZone = to }},
	{Name: "extra_float_digits", Boot: "1", Syntax: integer(-15, 3), Description: "Sets how many digits of a float are written.",
		apply: func(c *Values, to string) { c.Options.Settings.ExtraFloatDigits, _ = strconv.Atoi(to) }},
	{Name: "search_path", Boot: `"$user", public`, Syntax: schemaList, Description: "Sets the schemas in which names are looked up.",
		apply: func(c *Values, to string) {
			c.SearchPath, _ = splitIdentifiers(to)
			for i, name := range c.SearchPath {
				if name == "$user" {
					c.SearchPath[i] = c.user
				}
			}
		}},
	{Name: "statement_timeout", Boot: "0", Syntax: timeout, Description: "Cancels a statement that runs for longer.",
		apply: func(c *Values, to string) { c.StatementTimeout = durationOf(to) }},
	{Name: "idle_session_timeout", Boot: "0", Syntax: timeout, Description: "Ends a session that is idle for longer.",
		apply: func(c *Values, to string) { c.IdleTimeout = durationOf(to) }},
	{Name: "idle_in_transaction_session_timeout", Boot: "0", Syntax: timeout, Description: "Ends a session that is idle in a transaction for longer.",
		apply: func(c *Values, to string) { c.IdleInTransactionTimeout = durationOf(to) }},
}

var transactionSettings = []*Definition{
	{Name: "default_transaction_isolation", Boot: readCommitted, Syntax: isolation, Description: "Sets the isolation level of new transactions.",
		apply: func(c *Values, to string) { c.Modes.Isolation = to }},
	{Name: "default_transaction_read_only", Boot: "off", Syntax: boolean, Reported: true, Description: "Marks new transactions read-only.",
		apply: func(c *Values, to string) { c.Modes.ReadOnly = to }},
	{Name: "default_transaction_deferrable", Boot: "off", Syntax: boolean, Description: "Marks new transactions deferrable.",
		apply: func(c *Values, to string) { c.Modes.Deferrable = to }},
	{Name: "transaction_isolation", Boot: readCommitted, Syntax: isolation, Description: "Sets this transaction's isolation level.",
		Mode: func(m *Modes) *string { return &m.Isolation }},
	{Name: "transaction_read_only", Boot: "off", Syntax: boolean, Description: "Marks this transaction read-only. Writes are refused either way.",
		Mode: func(m *Modes) *string { return &m.ReadOnly }},
	{Name: "transaction_deferrable", Boot: "off", Syntax: boolean, Description: "Marks this transaction deferrable.",
		Mode: func(m *Modes) *string { return &m.Deferrable }},
}

// fixedSettings have one value. Those that PostgreSQL lets a client change can be set to it.
var fixedSettings = []*Definition{
	{Name: "server_version", Syntax: preset("string"), Reported: true, Description: "Shows the version of PostgreSQL that Cubist follows."},
	{Name: "server_version_num", Boot: "150000", Syntax: preset("integer"), Description: "Shows that version as a number."},
	{Name: "server_encoding", Boot: "UTF8", Syntax: preset("string"), Reported: true, Description: "Shows the encoding of the server's text."},
	{Name: "integer_datetimes", Boot: "on", Syntax: preset("bool"), Reported: true, Description: "Shows that times are held as integers."},
	{Name: "is_superuser", Boot: "off", Syntax: preset("bool"), Reported: true, Description: "Shows whether the user is a superuser."},
	{Name: "in_hot_standby", Boot: "off", Syntax: preset("bool"), Reported: true, Description: "Shows whether the server is a standby."},
	{Name: "lc_collate", Boot: "C", Syntax: preset("string"), Description: "Shows the source's locale for ordering text."},
	{Name: "lc_ctype", Boot: "C", Syntax: preset("string"), Description: "Shows the source's locale for classifying characters."},
	{Name: "block_size", Boot: "8192", Syntax: preset("integer"), Description: "Shows PostgreSQL's page size."},
	{Name: "max_connections", Syntax: preset("integer"), Description: "Shows the most sessions at once."},
	{Name: "max_function_args", Boot: "100", Syntax: preset("integer"), Description: "Shows the most arguments of a function."},
	{Name: "max_identifier_length", Boot: "63", Syntax: preset("integer"), Description: "Shows the longest name."},
	{Name: "max_index_keys", Boot: "32", Syntax: preset("integer"), Description: "Shows the most columns of a key."},
	{Name: "max_prepared_transactions", Boot: "0", Syntax: preset("integer"), Description: "Shows that no transaction can be prepared."},
	{Name: "session_authorization", Syntax: ownUser(""), Reported: true, Description: "Shows the user."},
	{Name: "role", Boot: "none", Syntax: ownUser("none"), Description: "Can only be the user's own."},
	{Name: "standard_conforming_strings", Boot: "on", Syntax: only("on", boolean), Reported: true, Description: "Makes a backslash in '...' an ordinary character."},
	{Name: "array_nulls", Boot: "on", Syntax: only("on", boolean), Description: "Reads NULL in an array as a null value."},
	{Name: "transform_null_equals", Boot: "off", Syntax: only("off", boolean), Description: "Would read = NULL as IS NULL."},
	{Name: "quote_all_identifiers", Boot: "off", Syntax: only("off", boolean), Description: "Would quote every name that a function writes."},
	{Name: "timezone_abbreviations", Boot: "Default", Syntax: only("Default", anyText), Description: "Names the set of time zone abbreviations."},
	{Name: "xmloption", Boot: "content", Syntax: only("content", oneOf("content", "document")), Description: "Sets how text is read as XML."},
	{Name: "bytea_output", Boot: "hex", Syntax: only("hex", oneOf("escape", "hex")), Description: "Sets how bytea is written."},
	{Name: "password_encryption", Boot: "scram-sha-256", Syntax: only("scram-sha-256", oneOf("md5", "scram-sha-256")), Description: "Sets how passwords are kept."},
}

// inertSettings change no result in PostgreSQL. Tools set them, so they are remembered.
func inertSettings() (inert []*Definition) {
	add := func(syntax Syntax, boot, names string) {
		for name := range strings.FieldsSeq(names) {
			inert = append(inert, &Definition{Name: name, Boot: boot, Syntax: syntax, Description: "Has no effect in Cubist."})
		}
	}
	add(boolean, "on", `check_function_bodies enable_bitmapscan enable_hashagg enable_hashjoin enable_indexonlyscan enable_indexscan
		enable_material enable_mergejoin enable_nestloop enable_seqscan enable_sort escape_string_warning geqo jit row_security synchronize_seqscans
		enable_async_append enable_gathermerge enable_incremental_sort enable_memoize enable_parallel_append enable_parallel_hash
		enable_partition_pruning enable_tidscan parallel_leader_participation`)
	add(boolean, "off", "enable_partitionwise_aggregate enable_partitionwise_join force_parallel_mode")
	add(timeout, "0", "client_connection_check_interval lock_timeout")
	add(anyText, "0", "tcp_keepalives_count tcp_keepalives_idle tcp_keepalives_interval tcp_user_timeout")
	add(anyText, "", "default_tablespace temp_tablespaces")
	for pair := range strings.FieldsSeq(`constraint_exclusion=partition cpu_index_tuple_cost=0.005 cpu_operator_cost=0.0025 cpu_tuple_cost=0.01
		cursor_tuple_fraction=0.1 default_statistics_target=100 default_table_access_method=heap effective_cache_size=4GB
		effective_io_concurrency=1 from_collapse_limit=8 geqo_effort=5 geqo_generations=0 geqo_pool_size=0 geqo_seed=0 geqo_selection_bias=2
		geqo_threshold=12 hash_mem_multiplier=2 jit_above_cost=100000 jit_inline_above_cost=500000 jit_optimize_above_cost=500000
		join_collapse_limit=8 lc_messages=C maintenance_work_mem=64MB max_parallel_workers=8 max_parallel_workers_per_gather=2
		min_parallel_index_scan_size=512kB min_parallel_table_scan_size=8MB parallel_setup_cost=1000 parallel_tuple_cost=0.1
		plan_cache_mode=auto random_page_cost=4 recursive_worktable_factor=10 seq_page_cost=1 ssl_renegotiation_limit=0
		synchronous_commit=on temp_buffers=8MB work_mem=4MB`) {
		name, boot, _ := strings.Cut(pair, "=")
		add(anyText, boot, name)
	}
	return inert
}

func sortedDefinitions(all []*Definition) []*Definition {
	slices.SortFunc(all, func(a, b *Definition) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return all
}

var definitionsByName = func() map[string]*Definition {
	byName := map[string]*Definition{}
	for _, d := range All {
		byName[strings.ToLower(d.Name)] = d
	}
	return byName
}()

// Find gives nil for an unknown name.
func Find(name string) *Definition { return definitionsByName[strings.ToLower(name)] }

// Canonical checks a value, and spells it as SHOW does.
func (d *Definition) Canonical(current *Values, text string) (string, error) {
	if d.Syntax.read == nil {
		return "", sqlerr.New(pgerrcode.CantChangeRuntimeParam, `parameter "%s" cannot be changed`, d.Name)
	}
	canonical, err := d.Syntax.read(d.Name, text, current)
	if errors.Is(err, errInvalid) {
		invalid := sqlerr.New(pgerrcode.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, d.Name, text)
		invalid.Hint = d.Syntax.hint
		return "", invalid
	}
	return canonical, err
}
