package sqlprint

import (
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Parameter is one column of an Input relation, to be bound as an array. For an Input with no columns, Column is -1 and
// the parameter is its number of rows, an integer.
type Parameter struct {
	Slot, Column int
	Type         value.Type
}

// AsText reports whether the array holds the values' text, and not the values: there are no arrays of arrays, and only
// PostgreSQL knows the binary form of most types.
func (p Parameter) AsText() bool { return !p.Type.HasOrder() || !value.HasBinary(p.Type) }

func (d *postgres) Relation(p *Printer, r *tree.Relation) {
	switch r.Kind {
	case tree.TableScan:
		table(p, r)
	case tree.Functions:
		functions(p, r)
	case tree.Input:
		d.input(p, r)
	default:
		p.StandardRelation(r)
	}
}

func table(p *Printer, r *tree.Relation) {
	if r.Table.System {
		p.Fail(errSystem(r.Table.String()))
	}
	if r.Only {
		p.Print("ONLY ")
	}
	p.Print(TableName(r.Table), " AS ", Alias(r))
	if r.Sample == nil {
		return
	}
	p.Print(" TABLESAMPLE ", function(r.Sample.Method), "(", r.Sample.Percent, ")")
	if r.Sample.Seed != nil {
		p.Print(" REPEATABLE (", r.Sample.Seed, ")")
	}
}

func functions(p *Printer, r *tree.Relation) {
	p.Print("LATERAL ROWS FROM (")
	p.List(len(r.Calls), ", ", func(i int) {
		call := r.Calls[i]
		if call.Kind != tree.Call { // only what looks like a call may stand here
			p.Print("COALESCE(", call, ")")
			return
		}
		p.Print(call)
		if len(call.Names) > 0 { // as json_to_record needs
			p.Print(" AS (")
			p.List(len(call.Names), ", ", func(j int) { p.Print(Identifier(call.Names[j]), " ", r.Columns[j].Type.SQL()) })
			p.Print(")")
		}
	})
	p.Print(")")
	if r.Ordinality {
		p.Print(" WITH ORDINALITY")
	}
	p.AliasWithColumns(r)
}

// input gives each column its modifier and collation in a subquery, outside which the collation is an implicit one, as
// that of a table's column is.
func (d *postgres) input(p *Printer, r *tree.Relation) {
	if len(r.Columns) == 0 {
		count := d.number(Parameter{Slot: r.Slot, Column: -1, Type: value.Int4})
		p.Print("pg_catalog.generate_series(1, $", count, "::pg_catalog.int4) AS ", Alias(r))
		return
	}
	p.Print("(SELECT ")
	p.List(len(r.Columns), ", ", func(i int) {
		t := r.Columns[i].Type
		p.Print("c", i, "::", t.SQL())
		if t.Collation != "" {
			p.Print(" COLLATE ", t.Collation)
		}
	})
	p.Print(" FROM ROWS FROM (")
	p.List(len(r.Columns), ", ", func(i int) {
		parameter := Parameter{Slot: r.Slot, Column: i, Type: r.Columns[i].Type}
		element := value.Type{OID: parameter.Type.OID}
		if parameter.AsText() {
			element = value.Text
		}
		p.Print("pg_catalog.unnest($", d.number(parameter), "::", element.SQL(), "[])")
	})
	p.Print(")")
	p.AliasWithColumns(r)
	p.Print(")")
	p.AliasWithColumns(r)
}

// number gives a parameter the same number wherever it is used.
func (d *postgres) number(parameter Parameter) int {
	for i, known := range d.parameters {
		if known == parameter {
			return i + 1
		}
	}
	d.parameters = append(d.parameters, parameter)
	return len(d.parameters)
}
