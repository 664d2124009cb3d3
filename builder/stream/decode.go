package stream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/go-faster/jx"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

const maxDepth = 32

var byteOrderMark = []byte("\ufeff")

// fields walks the fields of JSON events, under their names joined by _.
type fields struct {
	json jx.Decoder
	name []byte
}

// walk calls visit with the decoder at each field's value. visit consumes that, or else reports that it is an object to
// be walked in turn.
func (f *fields) walk(event []byte, visit func(name []byte) (descend bool, err error)) error {
	if len(event) == 0 {
		return fault("the record has no value")
	} else if !utf8.Valid(event) {
		return fault("the event is not UTF-8")
	}
	f.json.ResetBytes(bytes.TrimPrefix(event, byteOrderMark))
	if f.json.Next() != jx.Object {
		return fault("the event is not a JSON object")
	}
	f.name = f.name[:0]
	err := f.object(0, visit)
	if _, explained := errors.AsType[fault](err); explained {
		return err
	} else if err != nil {
		for errors.Unwrap(err) != nil { // each level of nesting has wrapped it
			err = errors.Unwrap(err)
		}
		return fault(fmt.Sprintf("the event is not valid JSON: %.200s", err))
	} else if !errors.Is(f.json.Skip(), io.EOF) {
		return fault("the event is not valid JSON: more follows its object")
	}
	return nil
}

func (f *fields) object(depth int, visit func([]byte) (bool, error)) error {
	if depth > maxDepth {
		return fault(fmt.Sprintf("the event is nested more than %d deep", maxDepth))
	}
	prefix := len(f.name)
	members, err := f.json.ObjIter()
	if err != nil {
		return err
	}
	for members.Next() {
		f.name = append(f.name[:prefix], members.Key()...)
		descend, err := visit(f.name)
		if descend {
			f.name = append(f.name, '_')
			err = f.object(depth+1, visit)
		}
		if err != nil {
			return err
		}
	}
	return members.Err()
}

// fault is why an event is rejected.
type fault string

func (f fault) Error() string { return string(f) }

// Decoder reads JSON events into rows. It is for one goroutine.
type Decoder struct {
	fields
	columns  []tree.TableColumn
	time     int
	byName   map[string]int  // in lower case
	prefixes map[string]bool // the objects that may hold a column
	settings value.Settings
	zone     *time.Location

	row   []value.Value
	lower []byte
	visit func([]byte) (bool, error)
}

// NewDecoder makes a decoder of a stream's columns, into rows that have the given ones. Times without an offset are in
// the zone of settings.
func NewDecoder(stream *catalog.Stream, columns []tree.TableColumn, settings value.Settings) (*Decoder, error) {
	zone, err := settings.Location()
	d := &Decoder{columns: columns, byName: map[string]int{}, prefixes: map[string]bool{}, settings: settings, zone: zone}
	for _, column := range stream.Columns {
		name := strings.ToLower(column.Name)
		d.byName[name] = catalog.ColumnIndex(columns, column.Name)
		for i := range name {
			if name[i] == '_' {
				d.prefixes[name[:i]] = true
			}
		}
	}
	d.time, d.visit = catalog.ColumnIndex(columns, stream.Columns[stream.Time].Name), d.field
	return d, err
}

// Decode fills a row of NULLs, or says why the event is a reject. The row may borrow text from event.
func (d *Decoder) Decode(event []byte, row []value.Value) error {
	d.row = row
	if err := d.walk(event, d.visit); err != nil {
		return err
	} else if row[d.time].IsNull() {
		return fault("the event lacks its time, " + d.columns[d.time].Name)
	}
	return nil
}

func (d *Decoder) field(name []byte) (descend bool, err error) {
	i, declared := d.byName[string(name)]
	if !declared {
		name = d.lowered(name)
		i, declared = d.byName[string(name)]
	}
	kind := d.json.Next()
	switch holdsJSON := declared && d.columns[i].Type.OID == pgtype.JSONOID; {
	case kind == jx.Object && d.prefixes[string(name)] && !holdsJSON:
		return true, nil
	case !declared || kind == jx.Null || kind == jx.Invalid:
		return false, d.json.Skip()
	case kind == jx.String && !holdsJSON:
		text, err := d.json.StrBytes()
		if err == nil {
			d.row[i], err = d.fromString(d.columns[i].Type, borrow(text))
			err = d.explain(i, err, `"`, text)
		}
		return false, err
	}
	raw, err := d.json.Raw()
	if err == nil {
		raw = bytes.TrimSpace(raw)
		d.row[i], err = d.fromLiteral(d.columns[i].Type, kind, borrow(raw))
		err = d.explain(i, err, "", raw)
	}
	return false, err
}

func (d *Decoder) lowered(name []byte) []byte {
	d.lower = d.lower[:0]
	for _, r := range borrow(name) {
		d.lower = utf8.AppendRune(d.lower, unicode.ToLower(r))
	}
	return d.lower
}

func (d *Decoder) explain(column int, err error, quote string, text []byte) error {
	if err == nil {
		return nil
	}
	c := d.columns[column]
	reason := fmt.Sprintf("%s must be of type %s, and is %s%.100s%[3]s", c.Name, c.Type, quote, text)
	if !errors.Is(err, errKind) && !sqlerr.Is(err, pgerrcode.InvalidTextRepresentation) {
		reason += fmt.Sprintf(": %.200s", err)
	}
	return fault(reason)
}

func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
