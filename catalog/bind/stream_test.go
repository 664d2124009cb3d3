package bind

import (
	"strings"
	"testing"

	"github.com/cubist-db/cubist/internal/tree"
)

const streamFile = `project: web
streams:
  - {name: clicks, brokers: ["a:9092, b:9092"], topic: clicks, time: at, columns: {at: timestamp, ms: bigint}}
models:
  - {name: clicks, from: clicks, cubes: [{name: c, dimensions: [week_start], measures: [sum(ms)]}]}
`

func signStream(text string) (string, error) {
	draft, err := Read("/web.yaml", text)
	if err != nil {
		return "", err
	}
	events, rejects := draft.Outline.Source.Streams[0].Tables("UTC", "")
	project, err := draft.Bind(&tree.Schema{TimeZone: "UTC", Tables: []*tree.Table{events, rejects}}, nil)
	if err != nil {
		return "", err
	}
	return project.Cubes[0].Signature, nil
}

func TestAStreamsCubeOutlastsNewColumnsAndBrokers(t *testing.T) {
	before, err := signStream(streamFile)
	after, _ := signStream(strings.NewReplacer("{at:", "{page: text, at:", "a:9092", "c:9092", "streams:", "source: /data\nstreams:").Replace(streamFile))
	if err != nil || before != after {
		t.Errorf("the signature went from %s to %s: %v", before, after, err)
	}
}

func TestFaultsOfAStream(t *testing.T) {
	for _, c := range [][3]string{
		{"time: at", "time: att", "Did you mean at?"},
		{"at: timestamp", "at: bigint", "must be a timestamp"},
		{"ms: bigint", "ms: interval", "cannot be of type interval"},
		{"ms: bigint", "ms: bigint, MS: text", "already has a column ms"},
		{"b:9092", "b", "HOST:PORT"},
		{"topic: clicks", "topic: a b", "cannot name a topic"},
		{"time: at", "time: at, sasl: {mechanism: plain, user: u, password: secret}", "${KAFKA_PASSWORD}"},
		{"time: at", "time: at, tls: {key: key.pem}", "go together"},
		{"from: clicks", "from: sales", "sales is not a stream, and the project has no source"},
		{"from: clicks", "from: clicks JOIN clicks AS b USING (ms)", "cannot be a lookup"},
		{"from: clicks", "from: clicks_rejects", "cannot be cubed"},
	} {
		if _, err := signStream(strings.Replace(streamFile, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s, the error is %v", c[1], err)
		}
	}
}
