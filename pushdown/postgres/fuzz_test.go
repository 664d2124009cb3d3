package postgres

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// FuzzCopy checks that a row of COPY data is refused, or reaches a batch with the values that ParseBinary reads.
func FuzzCopy(f *testing.F) {
	types := []value.Type{value.Int2, value.Int8, value.Date, value.Float8, value.Numeric, value.Text, value.Interval, {OID: pgtype.Int4ArrayOID}}
	settings := value.DefaultSettings("UTC")
	seed, targets := []byte{0, byte(len(types))}, []*tree.Expr{}
	for i, text := range []string{"-7", "1234567890123", "2024-02-29", "0.5", "-12.050", "é", "1 day", "{1,NULL}"} {
		v, _ := value.ParseText(types[i], text, &settings)
		field, err := value.AppendBinary(nil, &types[i], v)
		if err != nil {
			f.Fatal(err)
		}
		seed, targets = append(binary.BigEndian.AppendUint32(seed, uint32(len(field))), field...), append(targets, tree.NewColumn(1, i, types[i]))
	}
	f.Add(seed)
	f.Add([]byte{0xff, 0xff})                                    // the trailer
	f.Add([]byte{0, 1, 0xff, 0xff, 0xff, 0xff})                  // too few fields
	f.Add(slices.Concat(seed[:2], []byte{0, 0, 0, 1}, seed[7:])) // a smallint of one byte

	var fields [][]byte
	var t *testing.T
	batches := newBatcher(tree.NewSelect(nil, targets...), func(batch *value.Batch) error {
		for i, field := range fields {
			want, err := value.ParseBinary(types[i], field)
			if got := batch.Columns[i].At(0); got.IsNull() != (field == nil) || field != nil && err == nil && !value.Identical(got, want) {
				t.Errorf("the %s %x became %v", types[i], field, got)
			}
		}
		return nil
	})
	f.Fuzz(func(test *testing.T, data []byte) {
		t = test
		if fields, _ = (&copyParser{begun: true}).row(data, len(types)); fields != nil && batches.add(fields) == nil {
			_ = batches.flush()
		}
	})
}
