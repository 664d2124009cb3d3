package rest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

type deadlineCounter struct {
	*httptest.ResponseRecorder
	deadlines int
}

func (d *deadlineCounter) SetWriteDeadline(time.Time) error {
	d.deadlines++
	return nil
}

func TestEachPartOfALongAnswerHasItsOwnTime(t *testing.T) {
	w, text := &deadlineCounter{ResponseRecorder: httptest.NewRecorder()}, strings.Repeat("x", 1<<20)
	WriteJSON(w, http.StatusOK, text)
	if w.deadlines < 8 || w.Body.String() != `"`+text+"\"\n" {
		t.Errorf("%d bytes were written under %d deadlines", w.Body.Len(), w.deadlines)
	}
}

func TestRowsAreWrittenInTheirPlace(t *testing.T) {
	for _, rows := range [][][]*string{{}, {{}}, {{new(`"rows":[ `), nil}, {nil, new("")}}} {
		result := Result{Command: `"rows":[`, Rows: rows, Notices: []string{"after"}}
		want, _ := json.Marshal(result)
		w := httptest.NewRecorder()
		if WriteJSON(w, http.StatusOK, result); w.Body.String() != string(want)+"\n" {
			t.Errorf("got %s, want %s", w.Body, want)
		}
	}
}
