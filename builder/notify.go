package builder

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cubist-db/cubist/catalog"
)

const (
	noticeTimeout  = 20 * time.Second
	noticeAttempts = 3
)

// notice is the body of a webhook's request. Chat services show its text.
type notice struct {
	Text    string          `json:"text"`
	Event   string          `json:"event"`
	Project string          `json:"project"`
	Cube    string          `json:"cube"`
	Job     int64           `json:"job,omitempty"`
	Kind    catalog.JobKind `json:"kind,omitempty"`
	Rows    int64           `json:"rows"`
	Error   string          `json:"error,omitempty"`
	At      time.Time       `json:"at"`
}

// notify tells those who asked of a job's end, but not of the same failure twice in a row. It needs the builder's lock.
func (j *job) notify() {
	b, record := j.builder, &j.record
	_, cube, err := findCube(b.catalog.Current(), record.Project, record.Cube)
	if err != nil || b.life.Err() != nil {
		return
	}
	n := notice{Event: string(record.State), Project: record.Project, Cube: record.Cube, Job: record.ID, Kind: record.Kind,
		Rows: record.Rows, Error: record.Error, At: record.Ended}
	headline := fmt.Sprintf("Cubist: %s of %s in %s %s", n.Kind, n.Cube, n.Project, n.Event)
	n.Text = strings.TrimSuffix(fmt.Sprintf("%s (job %d): %s", headline, n.Job, n.Error), ": ")
	if wants(cube, record.State) && n.Text != j.told {
		j.told = n.Text
		b.send(cube, headline, n, func(err error) { j.logf(b.life, "cannot send a notice: %v", err) })
	}
}

// notifyBroken tells those who asked for failures that a cube no longer fits its source.
func (b *Builder) notifyBroken(project string, cube *catalog.Cube, cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if wants(cube, catalog.JobFailed) && b.life.Err() == nil {
		headline := fmt.Sprintf("Cubist: cube %s in %s no longer fits its source", cube.Name, project)
		n := notice{Text: headline + ": " + cause.Error(), Event: "broken", Project: project, Cube: cube.Name, Error: cause.Error(), At: time.Now()}
		b.send(cube, headline, n, func(error) {})
	}
}

func wants(cube *catalog.Cube, event catalog.JobState) bool {
	return slices.Contains(cube.Notify.Events, string(event)) || len(cube.Notify.Events) == 0 && event == catalog.JobFailed
}

// send delivers a notice in the background, and calls failed for each address that it does not reach.
func (b *Builder) send(cube *catalog.Cube, headline string, n notice, failed func(error)) {
	for _, to := range cube.Notify.To {
		send := func(ctx context.Context) error { return sendMail(ctx, b.options.Mail, to, headline, n.Text) }
		if strings.Contains(to, "://") {
			send = func(ctx context.Context) error { return post(ctx, to, n) }
		}
		b.tasks.Go(func() {
			if err := b.deliver(send); err != nil {
				b.options.Log.Warn().Str("project", n.Project).Str("cube", n.Cube).Err(err).Msg("cannot send a notice")
				failed(err)
			}
		})
	}
}

func (b *Builder) deliver(send func(context.Context) error) error {
	for attempt := 1; ; attempt++ {
		ctx, cancel := context.WithTimeout(b.life, noticeTimeout)
		err := send(ctx)
		cancel()
		if err == nil || attempt == noticeAttempts {
			return err
		}
		select {
		case <-time.After(firstRetry << attempt):
		case <-b.life.Done():
			return err
		}
	}
}

// post calls a webhook. Its errors name only the host, as the rest of such a URL is often a secret.
func post(ctx context.Context, address string, n notice) error {
	body, err := json.Marshal(n)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("a webhook's address is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failure, failed := errors.AsType[*url.Error](err); failed {
		return fmt.Errorf("webhook at %s: %w", request.URL.Host, failure.Err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("webhook at %s: %s", request.URL.Host, response.Status)
	}
	return nil
}
