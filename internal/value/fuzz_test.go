package value_test

import (
	"bytes"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/value"
)

// FuzzValue reads bytes as a value in text, in binary and as stored. What is accepted must survive being written and read.
func FuzzValue(f *testing.F) {
	settings := value.DefaultSettings("Europe/Paris")
	seeds := []struct {
		oid  uint32
		text string
	}{
		{pgtype.BoolOID, "yes"}, {pgtype.Int2OID, "-7"}, {pgtype.Int8OID, " 12345678901"}, {pgtype.Float4OID, "1e-3"}, {pgtype.Float8OID, "-Infinity"},
		{pgtype.NumericOID, "-12345678901234567890.050e2"}, {pgtype.TextOID, "é"}, {pgtype.DateOID, "0044-03-15 BC"}, {pgtype.TimeOID, "23:59:59.5"},
		{pgtype.TimestampOID, "2024-02-29T01:02:03"}, {pgtype.TimestamptzOID, "2024-03-31 02:30 -04:30"}, {pgtype.IntervalOID, "1 year -2 days 03:00 ago"},
		{pgtype.IntervalOID, "P1Y2M3DT4.5S"}, {pgtype.UUIDOID, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}, {pgtype.ByteaOID, `\x00ff`}, {pgtype.JSONOID, `{"a": [1]}`},
		{pgtype.InetOID, "10.0.0.1/8"}, {pgtype.Int4ArrayOID, "{{1,2},{NULL,4}}"}, {pgtype.TextArrayOID, `{a,"b \"c"}`}, {pgtype.NumericArrayOID, "{1.50}"},
	}
	for i, seed := range seeds {
		f.Add(uint8(i), []byte(seed.text))
		if v, err := value.ParseText(value.Type{OID: seed.oid}, seed.text, &settings); err == nil {
			encoded, _ := value.AppendBinary(nil, &value.Type{OID: seed.oid}, v)
			f.Add(uint8(i), encoded)
			f.Add(uint8(i), value.AppendStored(nil, v))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		kind := value.Type{OID: seeds[int(which)%len(seeds)].oid}
		check := func(v value.Value, err error) {
			if err != nil {
				return
			}
			text := value.AppendText(nil, kind, v, &settings)
			if again, _, err := value.ReadStored(value.AppendStored(nil, v)); err != nil || !bytes.Equal(value.AppendText(nil, kind, again, &settings), text) {
				t.Errorf("the %s %.200s changes when it is stored: %v", kind, text, err)
			}
			if encoded, err := value.AppendBinary(nil, &kind, v); err == nil {
				if again, err := value.ParseBinary(kind, encoded); err != nil || !bytes.Equal(value.AppendText(nil, kind, again, &settings), text) {
					t.Errorf("the %s %.200s changes in binary: %v", kind, text, err)
				}
			}
		}
		check(value.ParseText(kind, string(data), &settings))
		check(value.ParseBinary(kind, data))
		if _, size, err := value.ReadStored(data); err == nil && size > len(data) {
			t.Errorf("%d of %d bytes were read", size, len(data))
		}
	})
}
