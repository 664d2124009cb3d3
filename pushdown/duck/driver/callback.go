package driver

/*
#include <stdlib.h>
void cubistCall(void *, void *, void *);
void cubistRowsBind(void *);
void cubistRowsInit(void *);
void cubistRowsFill(void *, void *);
*/
import "C"

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/cubist-db/cubist/internal/value"
)

// callbacks holds the functions and tables of the running statements. SQL names one by its number, as a first argument.
var (
	callbacks    sync.Map
	lastCallback atomic.Int64
)

// Column is a PostgreSQL type, and the SQL of the DuckDB type that holds it. A decimal has 38 digits.
type Column struct {
	Type    value.Type
	Storage string
}

type function struct {
	statement *Statement
	types     []value.Type // of the callback's number and the arguments
	result    value.Type
	pure      bool
	call      func(args []value.Value) (value.Value, error)
}

type table struct {
	statement *Statement
	columns   []Column
	rows      value.Table
}

func (s *Statement) add(callback any) int64 {
	id := lastCallback.Add(1)
	s.callbacks[id] = callback
	return id
}

// Function lets the statement use call, which also sees NULLs and must be safe for concurrent use. A pure one may be
// called just once for equal arguments. It gives the SQL of a call up to its first argument; a comma goes before each.
func (s *Statement) Function(result Column, args []value.Type, pure bool, call func([]value.Value) (value.Value, error)) (string, error) {
	name, err := s.db.functionReturning(result.Storage)
	id := s.add(&function{s, append([]value.Type{value.Int8}, args...), result.Type, pure, call})
	return fmt.Sprintf("%s(CAST(%d AS BIGINT)", name, id), err
}

// Table gives the SQL of a relation that holds rows, in columns named c0, c1 and so on.
func (s *Statement) Table(columns []Column, rows value.Table) string {
	return fmt.Sprintf("cubist_rows(%d)", s.add(&table{s, columns, rows}))
}

// functionReturning registers cubistCall once for each type, as the C interface fixes a function's type in advance.
func (db *DB) functionReturning(storage string) (name string, err error) {
	err = db.withType(storage, func(result duckdb.LogicalType) error {
		if name = db.functions[storage]; name != "" {
			return nil
		}
		name = "cubist_" + strings.NewReplacer("[]", "_list", "(", "_", ",", "_", ")", "").Replace(strings.ToLower(storage))
		f := duckdb.CreateScalarFunction()
		defer duckdb.DestroyScalarFunction(&f)
		anything := duckdb.CreateLogicalType(duckdb.TypeAny)
		defer duckdb.DestroyLogicalType(&anything)
		duckdb.ScalarFunctionSetName(f, name)
		duckdb.ScalarFunctionSetVarargs(f, anything)
		duckdb.ScalarFunctionSetReturnType(f, result)
		duckdb.ScalarFunctionSetSpecialHandling(f)
		duckdb.ScalarFunctionSetFunction(f, C.cubistCall)
		if duckdb.RegisterScalarFunction(db.admin, f) == duckdb.StateError {
			return fmt.Errorf("cannot register %s", name)
		}
		db.functions[storage] = name
		return nil
	})
	return name, err
}

func (db *DB) registerRows() error {
	return db.withType("BIGINT", func(id duckdb.LogicalType) error {
		f := duckdb.CreateTableFunction()
		defer duckdb.DestroyTableFunction(&f)
		duckdb.TableFunctionSetName(f, "cubist_rows")
		duckdb.TableFunctionAddParameter(f, id)
		duckdb.TableFunctionSupportsProjectionPushdown(f, true)
		duckdb.TableFunctionSetBind(f, C.cubistRowsBind)
		duckdb.TableFunctionSetInit(f, C.cubistRowsInit)
		duckdb.TableFunctionSetFunction(f, C.cubistRowsFill)
		if duckdb.RegisterTableFunction(db.admin, f) == duckdb.StateError {
			return errors.New("cannot register cubist_rows")
		}
		return nil
	})
}

// dispatch runs use on a callback, and gives any failure to fail. A panic must not unwind through DuckDB.
func dispatch[T interface{ owner() *Statement }](id int64, fail func(message string), use func(T) error) {
	found, _ := callbacks.Load(id)
	callback, running := found.(T)
	if running {
		s := callback.owner()
		s.calling.RLock()
		defer s.calling.RUnlock()
		running = !s.withdrawn
	}
	if !running {
		fail("the statement has ended")
		return
	}
	defer func() {
		if cause := recover(); cause != nil {
			fail(callback.owner().report(fmt.Errorf("panic in a function: %v", cause)))
		}
	}()
	if err := use(callback); err != nil {
		fail(callback.owner().report(err))
	}
}

func (f *function) owner() *Statement { return f.statement }
func (t *table) owner() *Statement    { return t.statement }

//export cubistCall
func cubistCall(info, input, output unsafe.Pointer) {
	var args chunk
	if args.load(duckdb.DataChunk{Ptr: input}, []value.Type{value.Int8}); args.rows == 0 {
		return
	}
	fail := func(message string) { duckdb.ScalarFunctionSetError(duckdb.FunctionInfo{Ptr: info}, message) }
	dispatch(*cell[int64](args.columns[0], 0), fail, func(f *function) error {
		args.load(args.data, f.types)
		results := newVector(duckdb.Vector{Ptr: output}, f.result)
		row := make([]value.Value, len(f.types))
		var seen repeats
		for i := range args.rows {
			if earlier := seen.earlier(args.columns[1:], i); earlier >= 0 && f.pure {
				results.repeat(i, earlier)
				continue
			}
			if err := args.read(row, i); err != nil {
				return err
			}
			result, err := f.call(row[1:])
			if err == nil {
				err = results.set(i, result)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// allocate makes zeroed numbers in C's memory, for DuckDB to keep and free.
func allocate(count int) []int64 { return unsafe.Slice((*int64)(C.calloc(C.size_t(count), 8)), count) }

//export cubistRowsBind
func cubistRowsBind(pointer unsafe.Pointer) {
	info := duckdb.BindInfo{Ptr: pointer}
	parameter := duckdb.BindGetParameter(info, 0)
	defer duckdb.DestroyValue(&parameter)
	id := allocate(1)
	id[0] = duckdb.GetInt64(parameter)
	duckdb.BindSetBindData(info, unsafe.Pointer(&id[0]), C.free)
	dispatch(id[0], func(message string) { duckdb.BindSetError(info, message) }, func(t *table) error {
		duckdb.BindSetCardinality(info, duckdb.IdxT(len(t.rows)), true)
		// A last column, which is always NULL, lets a table have none of its own.
		for i := range len(t.columns) + 1 {
			err := t.statement.db.withType(t.column(i).Storage, func(storage duckdb.LogicalType) error {
				duckdb.BindAddResultColumn(info, fmt.Sprintf("c%d", i), storage)
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *table) column(i int) Column {
	if i < 0 || i >= len(t.columns) {
		return Column{value.Bool, "BOOLEAN"}
	}
	return t.columns[i]
}

// cubistRowsInit makes a cursor: the next row's number, then the columns that are wanted.
//
//export cubistRowsInit
func cubistRowsInit(pointer unsafe.Pointer) {
	info := duckdb.InitInfo{Ptr: pointer}
	cursor := allocate(1 + int(duckdb.InitGetColumnCount(info)))
	for i := range cursor[1:] {
		cursor[1+i] = int64(duckdb.InitGetColumnIndex(info, duckdb.IdxT(i)))
	}
	duckdb.InitSetInitData(info, unsafe.Pointer(&cursor[0]), C.free)
}

//export cubistRowsFill
func cubistRowsFill(pointer, output unsafe.Pointer) {
	info, out := duckdb.FunctionInfo{Ptr: pointer}, duckdb.DataChunk{Ptr: output}
	cursor := unsafe.Slice((*int64)(duckdb.FunctionGetInitData(info)), 1+duckdb.DataChunkGetColumnCount(out))
	fail := func(message string) { duckdb.FunctionSetError(info, message) }
	dispatch(*(*int64)(duckdb.FunctionGetBindData(info)), fail, func(t *table) error {
		rows := t.rows[cursor[0]:]
		rows = rows[:min(len(rows), int(duckdb.VectorSize()))]
		cursor[0] += int64(len(rows))
		for position, index := range cursor[1:] {
			column := newVector(duckdb.DataChunkGetVector(out, duckdb.IdxT(position)), t.column(int(index)).Type)
			for i, row := range rows {
				x := value.Null
				if uint64(index) < uint64(len(t.columns)) {
					x = row[index]
				}
				if err := column.set(i, x); err != nil {
					return err
				}
			}
		}
		duckdb.DataChunkSetSize(out, duckdb.IdxT(len(rows)))
		return nil
	})
}
