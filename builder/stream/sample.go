package stream

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
)

// Field is what a sample of events has under one name.
type Field struct {
	Name string // nested names joined by _, in lower case
	// Type takes all of its values; it is zero if there were none, or if no type does.
	Type             value.Type
	Values, Distinct int
	// Unix says that each value is a number that could be a Unix time of this century.
	Unix bool
}

// maxFields bounds a sample of events that use data as names.
const maxFields = 1000

// Sample reads about count of a topic's newest records.
func Sample(ctx context.Context, kafka catalog.Kafka, count int) (events [][]byte, err error) {
	client, err := Connect(kafka)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	t, err := describe(ctx, client, kafka)
	if err != nil {
		return nil, err
	}
	starts := map[int32]kgo.Offset{}
	for partition, offsets := range t.partitions {
		if end := t.committed[partition]; end > offsets.From {
			starts[partition] = kgo.NewOffset().At(max(offsets.From, end-int64(count/len(t.partitions))-2))
		}
	}
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{kafka.Topic: starts})
	reading, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for unread := len(starts); unread > 0 && reading.Err() == nil; {
		fetches := client.PollFetches(reading)
		if err := fetches.Err(); err != nil && reading.Err() == nil {
			return nil, fmt.Errorf("cannot read the topic %s: %w", kafka.Topic, err)
		}
		for record := range fetches.RecordsAll() {
			if end := t.committed[record.Partition]; record.Offset < end && !record.Attrs.IsControl() {
				events = append(events, record.Value)
			}
			if record.Offset == t.committed[record.Partition]-1 {
				unread--
			}
		}
	}
	return events, ctx.Err()
}

type tally struct {
	Field
	mixed    bool
	distinct map[string]bool
}

// Infer lists the fields of some events in the order in which they are first met, and counts the JSON objects among those.
func Infer(events [][]byte) (found []Field, objects int) {
	d := &Decoder{settings: value.DefaultSettings("UTC"), zone: time.UTC}
	var tallies []*tally
	byName := map[string]*tally{}
	visit := func(name []byte) (bool, error) {
		kind := d.json.Next()
		if kind == jx.Object {
			return true, nil
		}
		raw, err := d.json.Raw()
		t := byName[string(d.lowered(name))]
		if t == nil && err == nil && len(tallies) < maxFields {
			t = &tally{Field: Field{Name: string(d.lower), Unix: true}, distinct: map[string]bool{}}
			tallies, byName[t.Name] = append(tallies, t), t
		}
		if t != nil && err == nil && kind != jx.Null {
			t.add(d, kind, strings.TrimSpace(string(raw)))
		}
		return false, err
	}
	for _, event := range events {
		if d.walk(event, func([]byte) (bool, error) { return false, d.json.Skip() }) == nil && d.walk(event, visit) == nil {
			objects++
		}
	}
	for _, t := range tallies {
		if t.Distinct, t.Unix = len(t.distinct), t.Unix && t.Values > 0; t.mixed {
			t.Type = value.Type{}
		}
		found = append(found, t.Field)
	}
	return found, objects
}

// widenings lists types that each take the values of those before them.
var widenings = [][]value.Type{{value.Int8, value.Numeric, value.Float8}, {value.Date, value.Timestamp, value.Timestamptz, value.Text}}

func (t *tally) add(d *Decoder, kind jx.Type, raw string) {
	own := d.typeOf(kind, raw)
	t.Values, t.distinct[raw] = t.Values+1, true
	at, err := d.unixTime(value.Timestamptz, raw)
	t.Unix = t.Unix && kind == jx.Number && err == nil && at.Int() >= 0 && value.ToTime(at.Int()).Year() < 2100
	for _, types := range widenings {
		if a, b := slices.Index(types, t.Type), slices.Index(types, own); a >= 0 && b >= 0 {
			t.Type = types[max(a, b)]
			return
		}
	}
	t.mixed, t.Type = t.mixed || t.Values > 1 && t.Type != own, own
}

func (d *Decoder) typeOf(kind jx.Type, raw string) value.Type {
	switch kind {
	case jx.Bool:
		return value.Bool
	case jx.Array:
		return value.Type{OID: pgtype.JSONOID}
	case jx.Number:
		_, fraction, _ := strings.Cut(raw, ".")
		if _, err := strconv.ParseInt(raw, 10, 64); err == nil {
			return value.Int8
		} else if len(fraction) <= 6 && !strings.ContainsAny(raw, "eE") { // an amount, rather than a measurement
			return value.Numeric
		}
		return value.Float8
	}
	text := strings.Trim(raw, `"`)
	if _, err := d.fromString(value.Date, text); err != nil {
		return value.Text
	} else if len(text) <= len(time.DateOnly) {
		return value.Date
	} else if strings.ContainsAny(text[len(time.DateOnly):], "Zz+-") {
		return value.Timestamptz
	}
	return value.Timestamp
}
