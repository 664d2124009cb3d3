package stream

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/internal/value"
)

// decode gives the columns that are not NULL as text, or the reason for a reject.
func decode(t *testing.T, columns, event string) string { return decoderOf(t, columns)([]byte(event)) }

func decoderOf(t testing.TB, columns string) func(event []byte) string {
	draft, err := bind.Read("/p.yaml", "project: p\nstreams: [{name: s, brokers: 'localhost:1', topic: t, time: at, columns: {"+columns+"}}]")
	if err != nil {
		t.Fatal(err)
	}
	stream, settings := &draft.Outline.Source.Streams[0], value.DefaultSettings("Europe/Paris")
	decoder, err := NewDecoder(stream, stream.Columns, settings)
	if err != nil {
		t.Fatal(err)
	}
	return func(event []byte) string {
		row := make([]value.Value, len(stream.Columns))
		if err := decoder.Decode(event, row); err != nil {
			return "rejected: " + err.Error()
		}
		var fields []string
		for i, v := range row {
			if !v.IsNull() {
				fields = append(fields, string(value.AppendText(nil, stream.Columns[i].Type, v, &settings)))
			}
		}
		return strings.Join(fields, "|")
	}
}

func TestTimes(t *testing.T) {
	const noon = "2024-06-01 12:00:00"
	for written, want := range map[string]string{
		`1717236000`: noon, `1717236000000`: noon, `"1717236000"`: noon, `1.717236e9`: noon, `1717236000.25`: noon + ".25", `1717236000001`: noon + ".001",
		`"2024-06-01T10:00:00Z"`: noon, `"2024-06-01T06:00:00-04:00"`: noon, `"2024-06-01T12:00:00"`: noon, `" 2024-06-01 12:00 "`: noon,
		`"2024-06-01T10:00:00.000+0000"`: noon, `"2024/06/01 12:00:00"`: noon, `"2024-06-01"`: "2024-06-01 00:00:00", `-1`: "1970-01-01 00:59:59",
		`"2024-03-31 02:30:00"`: "2024-03-31 02:30:00", // the clocks skipped it
	} {
		if got := decode(t, "at: timestamp", `{"at": `+written+`}`); got != want {
			t.Errorf("%s gives %s, not %s", written, got, want)
		}
	}
	for _, written := range []string{`"01/06/2024"`, `"now"`, `"infinity"`, `"NaN"`, `"20240601"`, `"2024-13-01"`, `1717236000000000`, `1e300`, `true`, `{}`, `""`} {
		if got := decode(t, "at: timestamptz", `{"at": `+written+`}`); !strings.HasPrefix(got, "rejected: at must be of type timestamp with time zone") {
			t.Errorf("%s gives %s", written, got)
		}
	}
}

func TestFields(t *testing.T) {
	const columns = `n: smallint, price: "numeric(5,2)", ratio: float8, code: "varchar(3)", ok: boolean, user_geo_city: text, userId: text, day: date, tags: json, at: timestamptz`
	for fields, want := range map[string]string{
		`"n": 7, "price": 1.005, "ratio": 1e-3, "ok": false`:     "7|1.01|0.001|f|",
		`"n": "7", "price": "12.5"`:                              "7|12.50|",
		`"n": 1.0e2, "ok": null, "other": [{"n": 1}]`:            "100|",
		`"user": {"geo": {"city": "K\u00f6ln"}, "n": 1}`:         "Köln|",
		`"User": {"GEO_City": "a\"b"}, "userid": "\ud83d\ude00"`: `a"b|😀|`,
		`"user": 3, "day": "2024-02-29", "tags": ["a", {}]`:      `2024-02-29|["a", {}]|`,
		`"n": 1.5`:                             "rejected: n must be of type smallint, and is 1.5",
		`"n": 40000`:                           "rejected: n must be of type smallint, and is 40000: ",
		`"price": 1000`:                        "rejected: price must be",
		`"price": "NaN"`:                       "rejected: price must be",
		`"code": "four"`:                       "rejected: code must be",
		`"code": 1`:                            "rejected: code must be",
		`"code": "\u0000"`:                     "rejected: code must be",
		`"ok": "true"`:                         "rejected: ok must be",
		`"user_geo_city": {"a": 1}`:            "rejected: user_geo_city must be",
		`"n": 01`:                              "rejected: the event is not valid JSON",
		`"other": tru`:                         "rejected: the event is not valid JSON",
		`"n": 1} {"n": 2`:                      "rejected: the event is not valid JSON",
		`"other": ` + strings.Repeat("[", 1e5): "rejected: the event is not valid JSON",
	} {
		if got := decode(t, columns, "\ufeff {"+fields+`, "at": 0}`+"\r\n"); !strings.HasPrefix(got, want) || len(got) > 500 {
			t.Errorf("%.80s gives %.600s, not %s", fields, got, want)
		}
	}
}

func TestInfer(t *testing.T) {
	fields, objects := Infer([][]byte{
		[]byte(`{"ts": 1717236000, "user": {"Age": 3}, "price": 1, "seen": "2024-01-01", "odd": 1, "none": null, "zip": "01234", "lat": 1.1234567}`),
		[]byte(`{"ts": 1717236001000, "price": 1.5, "seen": "2024-01-01T10:00:00Z", "odd": "x", "tags": []}`),
		[]byte(`{"broken": 1`),
	})
	var got []string
	for _, f := range fields {
		got = append(got, fmt.Sprint(f.Name, " ", f.Type.OID, " ", f.Unix))
	}
	const want = "ts 20 true, user_age 20 false, price 1700 false, seen 1184 false, odd 0 false, none 0 false, zip 25 false, lat 701 false, tags 114 false"
	if strings.Join(got, ", ") != want || objects != 2 {
		t.Errorf("%d objects, with %s", objects, strings.Join(got, ", "))
	}
}

func TestATopicWithoutAnIDStaysStoppedOnceItHasShrunk(t *testing.T) {
	stream, log := &catalog.Stream{Name: "s"}, &catalog.Log{Topic: "t", Partitions: map[int32]catalog.Position{0: {Next: 10}}}
	for _, end := range []int64{3, 30} {
		if align(log, stream, topic{name: "t", partitions: map[int32]catalog.Range{0: {To: end}}}); !strings.Contains(log.Stopped, "recreated") {
			t.Fatalf("at %d, the stream is not stopped: %+v", end, log)
		}
	}
	log.Resumed = true
	if align(log, stream, topic{name: "t", partitions: map[int32]catalog.Range{0: {To: 30}}}); log.Stopped != "" || log.Partitions[0].Next != 0 {
		t.Errorf("the stream does not start again: %+v", log)
	}
}
