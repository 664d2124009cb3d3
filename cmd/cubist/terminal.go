package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// terminal is where a command talks to its user: results go to out, and progress and questions to notes.
type terminal struct {
	in         io.Reader
	out, notes io.Writer
	json, yes  bool
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (t terminal) printf(format string, args ...any) { fmt.Fprintf(t.out, format, args...) }

// show prints result as JSON under --json, and otherwise calls plain.
func (t terminal) show(result any, plain func()) error {
	if !t.json {
		plain()
		return nil
	}
	encoder := json.NewEncoder(t.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// table prints rows in aligned columns.
func (t terminal) table(rows [][]any) {
	w := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = strings.Join(strings.Fields(printable(fmt.Sprint(cell))), " ")
		}
		fmt.Fprintln(w, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	_ = w.Flush()
}

// printable keeps text from a source, or from other users' queries, from steering a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// confirm gives nil if the user agrees to something that drops data.
func (t terminal) confirm(ctx context.Context, what string) error {
	if t.yes {
		return nil
	}
	fmt.Fprintf(t.notes, "%s. Go on? [y/N] ", what)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(t.in).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was changed; answer y, or pass --yes")
}

// progress shows a bar on a terminal. Anywhere else it prints a line for each new description.
type progress struct {
	bar         *progressbar.ProgressBar
	out         io.Writer
	description string
}

const progressSteps = 1000

func (t terminal) newProgress() *progress {
	p := &progress{out: t.notes}
	if isTerminal(t.notes) {
		p.bar = progressbar.NewOptions(progressSteps, progressbar.OptionSetWriter(t.notes), progressbar.OptionSetWidth(24),
			progressbar.OptionClearOnFinish(), progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionSetPredictTime(false),
			progressbar.OptionUseANSICodes(true), progressbar.OptionThrottle(50*time.Millisecond))
	}
	return p
}

func (p *progress) set(fraction float64, description string) {
	if p.bar != nil {
		p.bar.Describe(description)
		// A full bar is finished, and is not drawn again.
		_ = p.bar.Set(min(int(fraction*progressSteps), progressSteps-1))
	} else if description != p.description {
		fmt.Fprintf(p.out, "%3.0f%% %s\n", fraction*100, description)
	}
	p.description = description
}

func (p *progress) end() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

// span spells a number of seconds as precisely as a person cares for.
func span(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}
