package rest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"time"
)

// Begin starts an answer of any HTTP front end, and gives the writer of its body. No browser keeps it or takes it for
// another type, and a client that stops reading it is dropped.
func Begin(w http.ResponseWriter, status int, media string) io.Writer {
	w.Header().Set("Content-Type", media)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	return paced{w}
}

// paced is an answer that may take any time, as long as the client keeps reading.
type paced struct{ to http.ResponseWriter }

func (p paced) Write(data []byte) (written int, err error) {
	const partBytes = 128 << 10
	for n := 0; written < len(data) && err == nil; written += n {
		_ = http.NewResponseController(p.to).SetWriteDeadline(time.Now().Add(patience)) // or else the write fails too
		n, err = p.to.Write(data[written:min(len(data), written+partBytes)])
	}
	return written, err
}

// Tabular is a body with a query's rows. They are written one by one, since their JSON would take several times their memory.
type Tabular interface {
	// Split gives the body with an empty list under key, and the rows that belong there.
	Split() (rest any, key string, rows [][]*string)
}

// WriteJSON answers with JSON that has no spaces and escapes no markup. A write fails only for a client that has gone.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	out := Begin(w, status, "application/json;charset=UTF-8")
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encode := func(part any) []byte {
		text.Reset()
		_ = encoder.Encode(part) // no body has a type that JSON lacks
		return text.Bytes()
	}
	table, isTabular := body.(Tabular)
	if !isTabular {
		_, _ = out.Write(encode(body))
		return
	}
	rest, key, rows := table.Split()
	opening, buffered := `"`+key+`":[`, bufio.NewWriter(out)
	before, after, _ := bytes.Cut(bytes.Clone(encode(rest)), []byte(opening)) // within a string, its quotes would be escaped
	_, err := buffered.Write(append(before, opening...))
	for i := 0; i < len(rows) && err == nil; i++ {
		if i > 0 {
			_ = buffered.WriteByte(',')
		}
		_, err = buffered.Write(bytes.TrimSpace(encode(&rows[i])))
	}
	_, _ = buffered.Write(after)
	_ = buffered.Flush()
}
