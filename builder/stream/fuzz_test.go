package stream

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzEvent checks that only valid JSON is accepted, and that a row or a reject's reason is text that can be stored.
func FuzzEvent(f *testing.F) {
	for _, fields := range []string{
		`"at": 1717236000.25, "n": 1.0e2, "price": "12.5", "ratio": 1e-3, "ok": false`,
		`"at": "2024-06-01T06:00:00-04:00", "user": {"Geo": {"city": "K\u00f6ln \ud83d\ude00"}}, "code": "a\"b"`,
		`"at": "1717236000000", "day": "2024-02-29", "tags": ["a", {"b": null}], "other": [[true]], "local": "2024/06/01 12:00"`,
	} {
		f.Add([]byte("{" + fields + "}"))
	}
	decode := decoderOf(f, `n: smallint, price: "numeric(5,2)", ratio: float4, code: "varchar(3)", ok: boolean, user_geo_city: text, day: date, tags: json, local: timestamp, at: timestamptz`)
	f.Fuzz(func(t *testing.T, event []byte) {
		got := decode(event)
		if !strings.HasPrefix(got, "rejected: ") && (!json.Valid(bytes.TrimPrefix(event, byteOrderMark)) || !utf8.ValidString(got) || strings.Contains(got, "\x00")) {
			t.Errorf("it was read as %q", got)
		}
		Infer([][]byte{event})
	})
}
