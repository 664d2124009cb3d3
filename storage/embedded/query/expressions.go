package query

import (
	"context"
	"encoding/binary"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/dict"
)

func (p *preparer) throughExpr(ctx context.Context, v *view, expr *tree.Expr) error {
	spelled, known := p.spellings[expr]
	if !known {
		spelled = spelling{id: dict.ID{}.Derive(appendExpr(nil, expr)), lasting: expr.MaxVolatility() == tree.Immutable}
		p.spellings[expr] = spelled
	}
	v.id, v.lasting = v.id.With(spelled.id), spelled.lasting
	results, err := remember(p, v.values.ID.With(spelled.id), v.lasting, func() (*translation, error) {
		return p.translate(ctx, expr, v.values)
	})
	if err == nil {
		v.mapping, v.values = dict.Compose(v.mapping, results.mapping), results.values
	}
	return err
}

// translate evaluates an expression for each value of a dictionary, a part at a time, since most have few results.
func (p *preparer) translate(ctx context.Context, expr *tree.Expr, from *dict.Dictionary) (*translation, error) {
	const valuesAtOnce = 64 << 10
	results, codes := dict.NewBuilder(expr.Type), make([]uint32, from.Len())
	inputs := make([]value.Value, min(valuesAtOnce, len(codes)))
	for start := 0; start < len(codes); start += valuesAtOnce {
		inputs = inputs[:min(valuesAtOnce, len(codes)-start)]
		for i := range inputs {
			inputs[i] = from.Value(uint32(start + i))
		}
		outputs, err := p.evaluate(ctx, expr, inputs)
		if err != nil {
			return nil, err
		}
		results.Add(&value.Vector{Type: expr.Type, Values: outputs}, codes[start:][:len(inputs)])
		if start > 0 && p.translated+int64(results.Size()) > p.memory {
			return nil, storage.ErrMemory
		}
	}
	values, mapping := results.Finish()
	if p.translated += int64(values.Values.Size()); p.translated > p.memory {
		return nil, storage.ErrMemory
	}
	column.Translate(codes, mapping)
	return &translation{mapping: codes, values: values}, ctx.Err()
}

// spelling identifies an expression of one column, whatever that is called.
type spelling struct {
	id      dict.ID
	lasting bool
}

func appendExpr(dst []byte, e *tree.Expr) []byte {
	index, variadic := e.Index, 0
	if e.Kind == tree.Column {
		index = 0
	}
	if e.Variadic {
		variadic = 1
	}
	for _, number := range [...]int{int(e.Kind), int(e.Type.OID), int(e.Type.Mod), index, variadic, len(e.Args)} {
		dst = binary.AppendVarint(dst, int64(number))
	}
	for _, text := range [...]string{e.Name, e.Collation, e.Type.Collation} {
		dst = append(append(dst, text...), 0)
	}
	dst = value.AppendStored(dst, e.Value)
	for _, arg := range e.Args {
		dst = appendExpr(dst, arg)
	}
	return dst
}
