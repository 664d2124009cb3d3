package pgwire

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

// TestTranscripts sends the scripts in testdata to PostgreSQL and to Cubist, which must answer with the same messages.
// "== title" starts a connection, "> A | B" sends messages of the extended protocol, and any other line is a simple
// query. A name of "-" is the unnamed statement or portal.
func TestTranscripts(t *testing.T) {
	f := start(t, nil)
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatal("no scripts", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		for _, script := range strings.Split("\n"+string(text), "\n== ")[1:] {
			lines := strings.Split(strings.TrimSpace(script), "\n")
			t.Run(filepath.Base(file)+"/"+lines[0], func(t *testing.T) {
				postgres, cubist := hijack(t, f.source), hijack(t, f.url)
				for _, line := range lines[1:] {
					messages := readLine(t, line)
					if got, want := cubist.exchange(messages...), postgres.exchange(messages...); !slices.Equal(got, want) {
						t.Errorf("%s\ngot:\n  %s\nwant:\n  %s", line, strings.Join(got, "\n  "), strings.Join(want, "\n  "))
					}
				}
			})
		}
	}
}

func readLine(t *testing.T, line string) (messages []pgproto3.FrontendMessage) {
	line, extended := strings.CutPrefix(line, "> ")
	if !extended {
		return []pgproto3.FrontendMessage{&pgproto3.Query{String: line}}
	}
	for part := range strings.SplitSeq(line, " | ") {
		messages = append(messages, readMessage(t, strings.Fields(part)))
	}
	return messages
}

func readMessage(t *testing.T, words []string) pgproto3.FrontendMessage {
	word := func(i int) string {
		if i >= len(words) || words[i] == "-" {
			return ""
		}
		return words[i]
	}
	switch words[0] {
	case "Parse":
		m := &pgproto3.Parse{Name: word(1), Query: strings.Join(words[2:], " ")}
		if json.Unmarshal([]byte(word(2)), &m.ParameterOIDs) == nil {
			m.Query = strings.Join(words[3:], " ")
		}
		return m
	case "Bind", "BindBinary":
		m := &pgproto3.Bind{DestinationPortal: word(1), PreparedStatement: word(2)}
		if words[0] == "BindBinary" {
			m.ParameterFormatCodes, m.ResultFormatCodes = []int16{1}, []int16{1}
		}
		for _, param := range words[3:] {
			data := []byte(param)
			if param == "NULL" {
				data = nil
			} else if words[0] == "BindBinary" {
				data, _ = hex.DecodeString(param)
			}
			m.Parameters = append(m.Parameters, data)
		}
		return m
	case "DescribeStatement", "DescribePortal":
		return &pgproto3.Describe{ObjectType: words[0][len("Describe")], Name: word(1)}
	case "CloseStatement", "ClosePortal":
		return &pgproto3.Close{ObjectType: words[0][len("Close")], Name: word(1)}
	case "Execute":
		rows, _ := strconv.Atoi(word(2))
		return &pgproto3.Execute{Portal: word(1), MaxRows: uint32(rows)}
	case "Sync":
		return &pgproto3.Sync{}
	}
	t.Fatal("unknown message", words)
	return nil
}

// exchange sends messages, and lists the answers up to the last ReadyForQuery that they call for.
func (c rawClient) exchange(messages ...pgproto3.FrontendMessage) (answers []string) {
	c.t.Helper()
	due := 0
	for _, message := range messages {
		c.Send(message)
		switch message.(type) {
		case *pgproto3.Query, *pgproto3.Sync:
			due++
		}
	}
	must(c.t, c.Flush())
	var settings []string
	for due > 0 {
		message, err := c.Receive()
		must(c.t, err)
		switch m := message.(type) {
		case *pgproto3.ParameterStatus: // their order means nothing
			settings = append(settings, "setting "+m.Name+"="+m.Value)
			continue
		case *pgproto3.ReadyForQuery:
			slices.Sort(settings)
			answers, settings, due = append(answers, settings...), nil, due-1
		case *pgproto3.ErrorResponse: // nor does it matter whether a query failed before or after it was described
			if last := len(answers) - 1; last >= 0 && strings.HasPrefix(answers[last], "columns") {
				answers = answers[:last]
			}
		}
		answers = append(answers, show(message))
	}
	return answers
}

func show(message pgproto3.BackendMessage) string {
	switch m := message.(type) {
	case *pgproto3.ErrorResponse:
		return fmt.Sprintf("%s %s at %d: %s", m.Severity, m.Code, m.Position, m.Message)
	case *pgproto3.NoticeResponse:
		return show((*pgproto3.ErrorResponse)(m))
	case *pgproto3.RowDescription:
		text := "columns"
		for _, f := range m.Fields {
			text += fmt.Sprintf(" %q(%d.%d %d %d %d %d)", f.Name, f.TableOID, f.TableAttributeNumber, f.DataTypeOID, f.DataTypeSize, f.TypeModifier, f.Format)
		}
		return text
	case *pgproto3.DataRow:
		text := "row"
		for _, field := range m.Values {
			if field == nil {
				text += " NULL"
			} else {
				text += fmt.Sprintf(" %q", field)
			}
		}
		return text
	case *pgproto3.CopyData:
		return fmt.Sprintf("data %q", m.Data)
	}
	text, _ := json.Marshal(message)
	return string(text)
}
