package session

import (
	"errors"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/charset"
	"github.com/cubist-db/cubist/server/setting"
)

// arguments are the values of a statement's parameters.
type arguments struct {
	values []value.Value
	// literals holds, by index, the text of those that only an engine can read.
	literals map[int]string
}

func (s *Session) decodeArguments(types []value.Type, formats []int16, params [][]byte) (args arguments, err error) {
	if len(params) == 0 {
		return args, nil
	}
	args.values = make([]value.Value, len(params))
	for i, data := range params {
		format := textFormat
		if len(formats) > 0 {
			format = formats[min(i, len(formats)-1)]
		}
		switch {
		case format != textFormat && format != binaryFormat:
			err = errFormat(format)
		case data == nil:
		case format == textFormat || types[i].IsText() || types[i].Enum:
			err = args.setText(i, types[i], data, s.settings)
		default:
			args.values[i], err = parseBinary(i, types[i], data, s.settings.Charset)
		}
		if err != nil {
			return args, err
		}
	}
	return args, nil
}

func (a *arguments) setText(i int, t value.Type, data []byte, current *setting.Values) error {
	text, err := current.Charset.Decode(string(data))
	if err != nil {
		return err
	}
	if !t.NamesCatalogObject() {
		if a.values[i], err = value.ParseText(t, text, &current.Options.Settings); !errors.Is(err, value.ErrUnfamiliar) {
			return err
		}
	}
	if a.literals == nil {
		a.literals = map[int]string{}
	}
	a.values[i], a.literals[i] = value.Null, text
	return nil
}

func parseBinary(i int, t value.Type, data []byte, encoding *charset.Charset) (value.Value, error) {
	if !value.HasBinary(t) {
		return value.Null, sqlerr.New(pgerrcode.UndefinedFunction, "no binary input function available for type %s", t).
			WithHint("Send parameter $%d as text.", i+1)
	}
	if err := encoding.CheckBinary(t); err != nil {
		return value.Null, err
	}
	return value.ParseBinary(t, data)
}

// literal gives the quoted literal that e stands for, if it is a parameter that has no value.
func (a arguments) literal(e *tree.Expr) *tree.Expr {
	text, unread := a.literals[e.Index]
	if e.Kind != tree.Param || !unread {
		return nil
	}
	cast := tree.NewCast(tree.NewConst(value.OfText(text), value.Unknown), e.Type)
	cast.Volatility = tree.Clock // it may be 'today'
	if e.Type.NamesCatalogObject() {
		cast.Volatility = tree.System
	}
	return cast
}

// substitute gives what e stands for, if it is a parameter.
func (a arguments) substitute(e *tree.Expr) *tree.Expr {
	if literal := a.literal(e); literal != nil || e.Kind != tree.Param {
		return literal
	}
	return tree.NewConst(a.values[e.Index], e.Type)
}
