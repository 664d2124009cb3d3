package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/builder/stream"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
)

// PasswordVariable stands for the password of a broker in a drafted file.
const PasswordVariable = "${KAFKA_PASSWORD}"

const (
	sampledEvents = 2000
	// A field is drafted as a dimension if its values repeat so often in the sample.
	leastRepeats        = 10
	maxStreamDimensions = 6
)

var (
	timeName       = regexp.MustCompile(`(^|_)(at|ts|time|timestamp|date|created|createdat|eventtime)$`)
	identifierName = regexp.MustCompile(`(^|_)(id|key|code|status|zip|year|age)$`)
	notInName      = regexp.MustCompile(`[^a-z0-9_]+`)
)

// IsTopic reports whether a source names a Kafka topic.
func IsTopic(source string) bool { return strings.HasPrefix(strings.ToLower(source), "kafka://") }

func parseTopic(source, topic string) (kafka catalog.Kafka, err error) {
	form := errors.New("a topic is kafka://[USER:PASSWORD@]HOST:PORT/TOPIC[?tls=true&ca=FILE&sasl=MECHANISM]")
	parsed, err := url.Parse(source)
	if err != nil {
		return kafka, form
	}
	options := parsed.Query()
	kafka = catalog.Kafka{Brokers: strings.Split(parsed.Host, ","), Topic: cmp.Or(topic, strings.Trim(parsed.Path, "/"))}
	if ca := options.Get("ca"); ca != "" || options.Get("tls") == "true" {
		if kafka.TLS = new(catalog.KafkaTLS); ca != "" {
			kafka.TLS.CA, err = filepath.Abs(ca)
		}
	}
	mechanism := cmp.Or(strings.ToLower(options.Get("sasl")), "scram-sha-256")
	if password, given := parsed.User.Password(); given {
		kafka.SASL = &catalog.KafkaSASL{Mechanism: mechanism, User: parsed.User.Username(), Password: password}
	}
	for _, known := range []string{"tls", "ca", "sasl"} {
		options.Del(known)
	}
	if kafka.Topic == "" || parsed.Port() == "" || len(options) > 0 || !slices.Contains([]string{"plain", "scram-sha-256", "scram-sha-512"}, mechanism) {
		return kafka, form
	}
	return kafka, err
}

// Stream drafts a project file from a sample of a topic, which source names unless topic does.
func Stream(ctx context.Context, source, topic string) (string, error) {
	kafka, err := parseTopic(source, topic)
	if err != nil {
		return "", err
	}
	events, err := stream.Sample(ctx, kafka, sampledEvents)
	if err != nil {
		return "", err
	}
	fields, objects := stream.Infer(events)
	if objects == 0 {
		return "", fmt.Errorf("the topic %s has no JSON object among its newest %d records", kafka.Topic, len(events))
	}
	at := eventTime(fields)
	if at == nil {
		return "", fmt.Errorf("no field of the topic %s holds a time, as ISO 8601 text or Unix seconds or milliseconds", kafka.Topic)
	} else if !at.Type.Is(value.Timestamp) {
		at.Type = value.Timestamptz
	}
	name := fmt.Sprintf("%.40s", notInName.ReplaceAllString(strings.ToLower(kafka.Topic), "_"))
	var text strings.Builder
	line := func(format string, texts ...string) {
		scalars := make([]any, len(texts))
		for i, one := range texts {
			scalars[i] = modelfile.Scalar(one)
		}
		fmt.Fprintf(&text, format+"\n", scalars...)
	}
	line(fmt.Sprintf("# Drafted from the %d newest events of the topic.", objects))
	line("project: %s\nstreams:\n  - name: %s\n    topic: %s\n    brokers:", name, builtin.QuoteIdentifier(name), kafka.Topic)
	for _, broker := range kafka.Brokers {
		line("      - %s", broker)
	}
	if tls := kafka.TLS; tls != nil && tls.CA != "" {
		line("    tls:\n      ca: %s", tls.CA)
	} else if tls != nil {
		line("    tls: true")
	}
	if login := kafka.SASL; login != nil {
		line("    sasl:\n      mechanism: %s\n      user: %s\n      password: "+PasswordVariable, login.Mechanism, login.User)
	}
	line("    time: %s\n    columns:", at.Name)
	cube := modelfile.Cube{Name: name, Dimensions: []modelfile.Item{{SQL: "minute_start"}}}
	if at.Type.Is(value.Timestamptz) {
		cube.Dimensions = append(cube.Dimensions, modelfile.Item{SQL: "date_trunc('minute', " + builtin.QuoteIdentifier(at.Name) + ")", Note: "for filters on the time itself"})
	}
	for _, field := range fields {
		if field.Type.OID == 0 || slices.Contains([]string{"", catalog.PartitionColumn, catalog.OffsetColumn, catalog.LandedColumn}, field.Name) {
			text.WriteString("      " + modelfile.Comment(field.Name+": left out, as it was always null, had several types or has a reserved name") + "\n")
			continue
		}
		line("      %s: %s", field.Name, field.Type.String())
		column, isKey := builtin.QuoteIdentifier(field.Name), identifierName.MatchString(field.Name)
		switch t := field.Type; {
		case field.Name == at.Name || field.Unix && timeName.MatchString(field.Name):
		case (t.IsText() || t.Is(value.Bool) || t.IsInteger() && isKey) && field.Distinct*leastRepeats <= max(objects, 10*leastRepeats):
			if len(cube.Dimensions) <= maxStreamDimensions {
				cube.Dimensions = append(cube.Dimensions, modelfile.Item{SQL: column, Note: fmt.Sprintf("%d values in the sample", field.Distinct)})
			}
		case (t.IsExact() || t.Is(value.Float8)) && !isKey:
			cube.Measures = append(cube.Measures, modelfile.Item{SQL: "avg(" + column + ")", Note: "also serves sum and count"})
		}
	}
	return text.String() + modelfile.Write([]modelfile.Model{{Name: name, From: []modelfile.Item{{SQL: builtin.QuoteIdentifier(name)}}, Cubes: []modelfile.Cube{cube}}}), nil
}

// eventTime picks the time that most events have, and of those the first that is named like one.
func eventTime(fields []stream.Field) (best *stream.Field) {
	score := func(f *stream.Field) int {
		score := 4 * f.Values
		if timeName.MatchString(f.Name) {
			score += 2
		}
		if !f.Unix {
			score++
		}
		return score
	}
	for i := range fields {
		if f := &fields[i]; (f.Unix || f.Type.Is(value.Timestamp) || f.Type.Is(value.Timestamptz)) && (best == nil || score(f) > score(best)) {
			best = f
		}
	}
	return best
}
