package clients

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

var samples = [][2]string{
	{"bool", "t"}, {"int2", "-32768"}, {"int4", "7"}, {"int8", "9223372036854775807"}, {"oid", "4294967295"},
	{"float4", "1.5"}, {"float8", "-1e-300"}, {"float8", "-Infinity"},
	{"numeric", "-12345678901234567890.0100"}, {"numeric", "0.00"}, {"numeric", "NaN"},
	{"text", `é "x", \y`}, {"text", ""}, {"varchar", "NULL"}, {"bpchar", "a "}, {"name", "n"}, {`"char"`, "c"}, {"bytea", `\x00ff`},
	{"date", "2024-02-29"}, {"date", "infinity"}, {"time", "23:59:59.999999"}, {"timetz", "01:02:03+05:30"},
	{"timestamp", "0044-03-15 12:00:00 BC"}, {"timestamptz", "2024-03-31 01:30:00.5+00"}, {"interval", "1 year -2 days 03:04:05.6"},
	{"uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}, {"json", `{"a":  [1]}`}, {"inet", "10.0.0.1/8"}, {"inet", "::1"},
}

// testTypes sends a value of each common type, and an array of it, in both formats, and asks for it back in both.
func (p pair) testTypes(t *testing.T) {
	reference := pgtest.Connect(t, p.postgres).PgConn()
	samples := samples
	if !p.folder { // only PostgreSQL can put jsonb in its canonical form
		samples = append(slices.Clip(samples), [2]string{"jsonb", `{"b":1,  "a": [1]}`})
	}
	p.compare(t, func(url string) (seen string) {
		conn := pgtest.Connect(t, url+"&timezone=Europe/Berlin").PgConn()
		for _, sample := range samples {
			array := `{"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(sample[1]) + `",NULL}`
			for _, typed := range [][2]string{sample, {sample[0] + "[]", array}, {sample[0] + "[]", "{}"}} {
				sql, text := "SELECT $1::"+typed[0], [][]byte{[]byte(typed[1])}
				binary := reference.ExecParams(t.Context(), sql, text, nil, nil, []int16{1}).Read()
				harness.Must(t, binary.Err)
				for in, params := range [][][]byte{text, binary.Rows[0]} {
					for _, from := range []string{"", " FROM store WHERE id = 1"} {
						for out := range int16(2) {
							result := conn.ExecParams(t.Context(), sql+from, params, nil, []int16{int16(in)}, []int16{out}).Read()
							seen += fmt.Sprintf("%s, %d to %d: %q %v\n", sql+from, in, out, result.Rows, result.Err)
						}
					}
				}
			}
		}
		return seen
	})
}
