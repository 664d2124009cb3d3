package pgwire

import (
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

// BenchmarkHit times a round trip for a query that has been seen before. The client allocates nothing.
func BenchmarkHit(b *testing.B) {
	const hit = "SELECT day, sum(price), count(*) FROM item WHERE day >= "
	f := start(b, nil)
	bind := func(statement string) *pgproto3.Bind {
		return &pgproto3.Bind{PreparedStatement: statement, Parameters: [][]byte{[]byte("2024-01-01")}, ResultFormatCodes: []int16{1, 1, 1}}
	}
	parse := &pgproto3.Parse{Query: hit + "$1 GROUP BY 1 ORDER BY 1"}
	for name, messages := range map[string][]pgproto3.FrontendMessage{
		"empty":    {&pgproto3.Query{}},
		"simple":   {&pgproto3.Query{String: hit + "'2024-01-01' GROUP BY 1 ORDER BY 1"}},
		"unnamed":  {parse, bind(""), &pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{}, &pgproto3.Sync{}},
		"prepared": {bind("named"), &pgproto3.Execute{}, &pgproto3.Sync{}},
	} {
		b.Run(name, func(b *testing.B) {
			c := hijack(b, f.url+"&cubist.pushdown=off")
			c.exchange(&pgproto3.Parse{Name: "named", Query: parse.Query}, &pgproto3.Sync{})
			b.ReportAllocs()
			for b.Loop() {
				c.roundTrip(messages)
			}
		})
	}
}

func (c rawClient) roundTrip(messages []pgproto3.FrontendMessage) {
	for _, message := range messages {
		c.Send(message)
	}
	for err := c.Flush(); ; {
		var answer pgproto3.BackendMessage
		if err == nil {
			answer, err = c.Receive()
		}
		switch answer.(type) {
		case *pgproto3.ReadyForQuery:
			return
		case *pgproto3.ErrorResponse, nil:
			c.t.Fatal(err, show(answer))
		}
	}
}
