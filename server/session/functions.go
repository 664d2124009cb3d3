package session

import (
	"fmt"
	"net/netip"
	"runtime"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// invocation is one call of a session function.
type invocation struct {
	*Session
	project *catalog.Project
	args    []value.Value
}

// sessionFunction is a function that only the session can answer.
type sessionFunction struct {
	call func(invocation) (value.Value, error)
	// acts marks one with an effect, which must be called exactly once for each row.
	acts bool
}

func fact(of func(invocation) value.Value) *sessionFunction {
	return &sessionFunction{call: func(in invocation) (value.Value, error) { return of(in), nil }}
}

var userFact = fact(func(in invocation) value.Value { return value.OfText(in.login.Who.Name) })

var sessionFunctions = map[string]*sessionFunction{
	"current_user":     userFact,
	"session_user":     userFact,
	"current_database": fact(func(in invocation) value.Value { return value.OfText(in.login.Database) }),
	"current_schema":   fact(invocation.currentSchema),
	"current_schemas":  fact(invocation.currentSchemas),
	"version": fact(func(in invocation) value.Value {
		return value.OfText(fmt.Sprintf("PostgreSQL %s on %s-%s, 64-bit", in.manager.serverVersion(), runtime.GOARCH, runtime.GOOS))
	}),
	"pg_backend_pid":           fact(func(in invocation) value.Value { return value.OfInt(int64(in.pid)) }),
	"pg_postmaster_start_time": fact(func(in invocation) value.Value { return instant(in.manager.started) }),
	"pg_is_in_recovery":        fact(func(invocation) value.Value { return value.OfBool(false) }),
	"pg_my_temp_schema":        fact(func(invocation) value.Value { return value.OfInt(0) }),
	"pg_advisory_unlock_all":   fact(func(invocation) value.Value { return value.OfText("") }),
	"pg_client_encoding":       fact(func(in invocation) value.Value { return value.OfText(in.settings.Charset.Name()) }),
	"inet_client_addr":         fact(func(in invocation) value.Value { return host(in.login.Remote) }),
	"inet_client_port":         fact(func(in invocation) value.Value { return port(in.login.Remote) }),
	"inet_server_addr":         fact(func(in invocation) value.Value { return host(in.login.Local) }),
	"inet_server_port":         fact(func(in invocation) value.Value { return port(in.login.Local) }),
	"current_setting":          {call: invocation.currentSetting},
	"set_config":               {call: invocation.setConfig, acts: true},
	"pg_cancel_backend":        {call: func(in invocation) (value.Value, error) { return in.signal((*Session).cancel) }, acts: true},
	"pg_terminate_backend":     {call: func(in invocation) (value.Value, error) { return in.signal(terminate) }, acts: true},
}

// sessionFunctionOf gives nil unless e calls one.
func sessionFunctionOf(e *tree.Expr) *sessionFunction {
	if e.Kind != tree.Call {
		return nil
	}
	return sessionFunctions[e.Name]
}

func host(address netip.AddrPort) value.Value {
	if !address.IsValid() {
		return value.Null
	}
	return value.OfText(address.Addr().Unmap().WithZone("").String())
}

func port(address netip.AddrPort) value.Value {
	if !address.IsValid() {
		return value.Null
	}
	return value.OfInt(int64(address.Port()))
}

// schemas lists those of the search path that exist.
func (in invocation) schemas() (names []string) {
	for _, name := range in.settings.SearchPath {
		within := func(table *tree.Table) bool { return table.Schema == name }
		exists := name == "public" || slices.ContainsFunc(in.project.Schema.Tables, within) || slices.ContainsFunc(in.manager.system.Schema().Tables, within)
		if exists && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (in invocation) currentSchema() value.Value {
	if names := in.schemas(); len(names) > 0 {
		return value.OfText(names[0])
	}
	return value.Null
}

func (in invocation) currentSchemas() value.Value {
	if in.args[0].IsNull() {
		return value.Null
	}
	names := in.schemas()
	if in.args[0].IsTrue() && !slices.Contains(names, "pg_catalog") {
		names = slices.Insert(names, 0, "pg_catalog")
	}
	return textArray(names)
}

func (in invocation) currentSetting() (value.Value, error) {
	if slices.ContainsFunc(in.args, value.Value.IsNull) {
		return value.Null, nil
	}
	text, err := in.setting(in.args[0].Text())
	if err != nil && len(in.args) > 1 && in.args[1].IsTrue() {
		return value.Null, nil
	}
	return value.OfText(text), err
}

func (in invocation) setConfig() (value.Value, error) {
	name, to, local := in.args[0], in.args[1], in.args[2].IsTrue()
	var err error
	switch {
	case name.IsNull():
		err = sqlerr.New(pgerrcode.NullValueNotAllowedDataException, "SET requires parameter name")
	case to.IsNull():
		err = in.reset(name.Text(), local)
	default:
		err = in.set(name.Text(), to.Text(), local)
	}
	if err != nil {
		return value.Null, err
	}
	text, err := in.setting(name.Text())
	return value.OfText(text), err
}

func terminate(s *Session) {
	s.Terminate(sqlerr.New(pgerrcode.AdminShutdown, "terminating connection due to administrator command"))
}

// signal acts on another session of the same user, or for an administrator of any.
func (in invocation) signal(act func(*Session)) (value.Value, error) {
	if in.args[0].IsNull() {
		return value.Null, nil
	}
	target := in.manager.session(int32(in.args[0].Int()))
	if target == nil {
		in.warn(sqlerr.New(pgerrcode.Warning, "PID %d is not a PostgreSQL backend process", in.args[0].Int()))
		return value.OfBool(false), nil
	}
	if !in.oversees(target) {
		return value.Null, sqlerr.New(pgerrcode.InsufficientPrivilege, "must be an administrator, or the user whose session is being signalled")
	}
	act(target)
	return value.OfBool(true), nil
}
