package clickhouse

import (
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

func kindOf(t value.Type) value.Kind {
	switch {
	case t.IsFloat():
		return value.KindFloat
	case t.Is(value.Numeric):
		return value.KindNumeric
	case isText(t):
		return value.KindText
	}
	return value.KindInt
}

// check refuses what is no value of a kind. A String may hold any bytes, and a column may have been given another type.
func check(v value.Value, kind value.Kind) error {
	switch {
	case v.IsNull():
	case v.Kind() != kind:
		return sqlerr.New(pgerrcode.DatatypeMismatch, "a column's type in ClickHouse has just changed")
	case kind == value.KindText && (!utf8.ValidString(v.Text()) || strings.IndexByte(v.Text(), 0) >= 0):
		return sqlerr.New(pgerrcode.CharacterNotInRepertoire, "ClickHouse has the string %.40q, which is not UTF-8 text", v.Text()).
			WithHint("Read the column through a view that applies hex or toValidUTF8 to it.")
	}
	return nil
}

func (p part) rowsOf(block chclient.Block) (value.Table, error) {
	rows := value.NewTable(block.Rows(), len(p.types))
	for j, t := range p.types {
		kind, scales := kindOf(t), p.scales(block, j)
		for i, row := range rows {
			row[j] = block[j].At(i)
			if err := check(row[j], kind); err != nil {
				return nil, err
			} else if scales != nil {
				row[j] = unpadded(row[j], scales.At(i))
			}
		}
	}
	return rows, nil
}

func (p part) batchOf(block chclient.Block) (*value.Batch, error) {
	batch := &value.Batch{Rows: block.Rows(), Columns: make([]value.Vector, len(p.types))}
	for i, t := range p.types {
		batch.Columns[i].Type = t
		if err := fill(&batch.Columns[i], block[i], p.scales(block, i)); err != nil {
			return nil, err
		}
	}
	return batch, nil
}

func fill(vector *value.Vector, column, scales *chclient.Column) error {
	rows, kind := column.Rows(), kindOf(vector.Type)
	switch kind {
	case value.KindFloat:
		vector.Floats = make([]float64, rows)
	case value.KindText:
		vector.Texts = make([]string, rows)
	default:
		vector.Ints = make([]int64, rows)
	}
	large := false
	for row := range rows {
		v := column.At(row)
		if err := check(v, kind); err != nil {
			return err
		}
		switch v.Kind() {
		case value.KindNull:
			if vector.Nulls == nil {
				vector.Nulls = make([]bool, rows)
			}
			vector.Nulls[row] = true
		case value.KindFloat:
			vector.Floats[row] = v.Float()
		case value.KindText:
			vector.Texts[row] = v.Text()
		case value.KindNumeric:
			coefficient, scale, small := v.Decimal()
			vector.Ints[row], vector.Scale, large = coefficient, scale, large || !small
		default:
			vector.Ints[row] = v.Int()
		}
	}
	if large || scales != nil {
		vector.Ints, vector.Values = nil, make([]value.Value, rows)
		for row := range rows {
			if vector.Values[row] = column.At(row); scales != nil {
				vector.Values[row] = unpadded(vector.Values[row], scales.At(row))
			}
		}
	}
	return nil
}
