package session

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// definition describes one setting.
type definition struct {
	name, boot  string
	syntax      syntax
	description string
	reported    bool // clients are told when it changes
	// apply derives the fields that depend on it from a canonical value.
	apply func(c *settings, to string)
	// mode is set for one that belongs to the current transaction.
	mode func(*transactionModes) *string
}

const (
	readCommitted  = "read committed"
	repeatableRead = "repeatable read"
)

// definitions are in the order of their names.
var definitions = sortedDefinitions(slices.Concat(cubistSettings, effectiveSettings, transactionSettings, fixedSettings, inertSettings()))

var cubistSettings = []*definition{
	{name: "cubist.pushdown", boot: "on", syntax: boolean, description: "Lets a query read the source's tables.",
		apply: func(c *settings, to string) { c.options.NoPushdown = to == "off" }},
	{name: "cubist.cubes", boot: "on", syntax: boolean, description: "Lets cubes answer queries.",
		apply: func(c *settings, to string) { c.options.NoCubes = to == "off" }},
	{name: "cubist.cache", boot: "on", syntax: boolean, description: "Reuses the results of slow hits.",
		apply: func(c *settings, to string) { c.options.NoCache = to == "off" }},
	{name: "cubist.max_staleness", boot: "off", syntax: staleness, description: "Reads from the source what was not verified within this time.",
		apply: func(c *settings, to string) { c.options.Bounded, c.options.MaxStaleness = to != "off", durationOf(to) }},
}

var effectiveSettings = []*definition{
	{name: "application_name", syntax: applicationName, reported: true, description: "Names the client in pg_stat_activity.",
		apply: func(c *settings, to string) { c.application = to }},
	{name: "client_encoding", boot: "UTF8", syntax: encoding, reported: true, description: "Sets the encoding of the client's text.",
		apply: func(c *settings, to string) { c.charset = findCharset(to) }},
	{name: "client_min_messages", boot: "notice", description: "Sets the least severe message that is sent.",
		syntax: oneOf("debug5", "debug4", "debug3", "debug2", "debug1", "log", "info", "notice", "warning", "error"),
		apply: func(c *settings, to string) {
			c.hideNotices, c.hideWarnings = to == "warning" || to == "error", to == "error"
		}},
	{name: "DateStyle", boot: "ISO, MDY", syntax: dateStyle, reported: true, description: "Sets how dates are written and read.",
		apply: func(c *settings, to string) { c.options.Settings.DateStyle = to }},
	{name: "IntervalStyle", boot: "postgres", reported: true, description: "Sets how intervals are written.",
		syntax: oneOf("postgres", "postgres_verbose", "sql_standard", "iso_8601"),
		apply:  func(c *settings, to string) { c.options.Settings.IntervalStyle = to }},
	{name: "TimeZone", boot: "UTC", syntax: timeZone, reported: true, description: "Sets the time zone.",
		apply: func(c *settings, to string) { c.options.Settings.TimeZone = to }},
	{name: "extra_float_digits", boot: "1", syntax: integer(-15, 3), description: "Sets how many digits of a float are written.",
		apply: func(c *settings, to string) { c.options.Settings.ExtraFloatDigits, _ = strconv.Atoi(to) }},
	{name: "search_path", boot: `"$user", public`, syntax: schemaList, description: "Sets the schemas in which names are looked up.",
		apply: func(c *settings, to string) {
			c.searchPath, _ = splitIdentifiers(to)
			for i, name := range c.searchPath {
				if name == "$user" {
					c.searchPath[i] = c.user
				}
			}
		}},
	{name: "statement_timeout", boot: "0", syntax: timeout, description: "Cancels a statement that runs for longer.",
		apply: func(c *settings, to string) { c.statementTimeout = durationOf(to) }},
	{name: "idle_session_timeout", boot: "0", syntax: timeout, description: "Ends a session that is idle for longer.",
		apply: func(c *settings, to string) { c.idleTimeout = durationOf(to) }},
	{name: "idle_in_transaction_session_timeout", boot: "0", syntax: timeout, description: "Ends a session that is idle in a transaction for longer.",
		apply: func(c *settings, to string) { c.idleInTransactionTimeout = durationOf(to) }},
}

var transactionSettings = []*definition{
	{name: "default_transaction_isolation", boot: readCommitted, syntax: isolation, description: "Sets the isolation level of new transactions.",
		apply: func(c *settings, to string) { c.modes.isolation = to }},
	{name: "default_transaction_read_only", boot: "off", syntax: boolean, reported: true, description: "Marks new transactions read-only.",
		apply: func(c *settings, to string) { c.modes.readOnly = to }},
	{name: "default_transaction_deferrable", boot: "off", syntax: boolean, description: "Marks new transactions deferrable.",
		apply: func(c *settings, to string) { c.modes.deferrable = to }},
	{name: "transaction_isolation", boot: readCommitted, syntax: isolation, description: "Sets this transaction's isolation level.",
		mode: func(m *transactionModes) *string { return &m.isolation }},
	{name: "transaction_read_only", boot: "off", syntax: boolean, description: "Marks this transaction read-only. Writes are refused either way.",
		mode: func(m *transactionModes) *string { return &m.readOnly }},
	{name: "transaction_deferrable", boot: "off", syntax: boolean, description: "Marks this transaction deferrable.",
		mode: func(m *transactionModes) *string { return &m.deferrable }},
}

// fixedSettings have one value. Those that PostgreSQL lets a client change can be set to it.
var fixedSettings = []*definition{
	{name: "server_version", syntax: preset("string"), reported: true, description: "Shows the version of PostgreSQL that Cubist follows."},
	{name: "server_version_num", boot: "150000", syntax: preset("integer"), description: "Shows that version as a number."},
	{name: "server_encoding", boot: "UTF8", syntax: preset("string"), reported: true, description: "Shows the encoding of the server's text."},
	{name: "integer_datetimes", boot: "on", syntax: preset("bool"), reported: true, description: "Shows that times are held as integers."},
	{name: "is_superuser", boot: "off", syntax: preset("bool"), reported: true, description: "Shows whether the user is a superuser."},
	{name: "in_hot_standby", boot: "off", syntax: preset("bool"), reported: true, description: "Shows whether the server is a standby."},
	{name: "lc_collate", boot: "C", syntax: preset("string"), description: "Shows the source's locale for ordering text."},
	{name: "lc_ctype", boot: "C", syntax: preset("string"), description: "Shows the source's locale for classifying characters."},
	{name: "block_size", boot: "8192", syntax: preset("integer"), description: "Shows PostgreSQL's page size."},
	{name: "max_connections", syntax: preset("integer"), description: "Shows the most sessions at once."},
	{name: "max_function_args", boot: "100", syntax: preset("integer"), description: "Shows the most arguments of a function."},
	{name: "max_identifier_length", boot: "63", syntax: preset("integer"), description: "Shows the longest name."},
	{name: "max_index_keys", boot: "32", syntax: preset("integer"), description: "Shows the most columns of a key."},
	{name: "max_prepared_transactions", boot: "0", syntax: preset("integer"), description: "Shows that no transaction can be prepared."},
	{name: "session_authorization", syntax: ownUser(""), reported: true, description: "Shows the user."},
	{name: "role", boot: "none", syntax: ownUser("none"), description: "Can only be the user's own."},
	{name: "standard_conforming_strings", boot: "on", syntax: only("on", boolean), reported: true, description: "Makes a backslash in '...' an ordinary character."},
	{name: "array_nulls", boot: "on", syntax: only("on", boolean), description: "Reads NULL in an array as a null value."},
	{name: "transform_null_equals", boot: "off", syntax: only("off", boolean), description: "Would read = NULL as IS NULL."},
	{name: "quote_all_identifiers", boot: "off", syntax: only("off", boolean), description: "Would quote every name that a function writes."},
	{name: "timezone_abbreviations", boot: "Default", syntax: only("Default", anyText), description: "Names the set of time zone abbreviations."},
	{name: "xmloption", boot: "content", syntax: only("content", oneOf("content", "document")), description: "Sets how text is read as XML."},
	{name: "bytea_output", boot: "hex", syntax: only("hex", oneOf("escape", "hex")), description: "Sets how bytea is written."},
	{name: "password_encryption", boot: "scram-sha-256", syntax: only("scram-sha-256", oneOf("md5", "scram-sha-256")), description: "Sets how passwords are kept."},
}

// inertSettings change no result in PostgreSQL. Tools set them, so they are remembered.
func inertSettings() (inert []*definition) {
	add := func(syntax syntax, boot, names string) {
		for name := range strings.FieldsSeq(names) {
			inert = append(inert, &definition{name: name, boot: boot, syntax: syntax, description: "Has no effect in Cubist."})
		}
	}
	add(boolean, "on", `check_function_bodies enable_bitmapscan enable_hashagg enable_hashjoin enable_indexonlyscan enable_indexscan
		enable_material enable_mergejoin enable_nestloop enable_seqscan enable_sort escape_string_warning geqo jit row_security synchronize_seqscans`)
	add(timeout, "0", "client_connection_check_interval lock_timeout")
	add(anyText, "0", "tcp_keepalives_count tcp_keepalives_idle tcp_keepalives_interval tcp_user_timeout")
	add(anyText, "", "default_tablespace temp_tablespaces")
	add(anyText, "on", "synchronous_commit")
	add(anyText, "heap", "default_table_access_method")
	add(anyText, "auto", "plan_cache_mode")
	add(anyText, "C", "lc_messages")
	add(anyText, "2", "max_parallel_workers_per_gather")
	add(anyText, "4", "random_page_cost")
	add(anyText, "8", "from_collapse_limit join_collapse_limit")
	add(anyText, "0.1", "cursor_tuple_fraction")
	add(anyText, "4MB", "work_mem")
	return inert
}

func sortedDefinitions(all []*definition) []*definition {
	slices.SortFunc(all, func(a, b *definition) int { return strings.Compare(strings.ToLower(a.name), strings.ToLower(b.name)) })
	return all
}

var definitionsByName = func() map[string]*definition {
	byName := map[string]*definition{}
	for _, d := range definitions {
		byName[strings.ToLower(d.name)] = d
	}
	return byName
}()

// findDefinition gives nil for an unknown name.
func findDefinition(name string) *definition { return definitionsByName[strings.ToLower(name)] }

// canonical checks a value, and spells it as SHOW does.
func (d *definition) canonical(current *settings, text string) (string, error) {
	if d.syntax.read == nil {
		return "", sqlerr.New(pgerrcode.CantChangeRuntimeParam, `parameter "%s" cannot be changed`, d.name)
	}
	canonical, err := d.syntax.read(d.name, text, current)
	if errors.Is(err, errInvalid) {
		invalid := sqlerr.New(pgerrcode.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, d.name, text)
		invalid.Hint = d.syntax.hint
		return "", invalid
	}
	return canonical, err
}
