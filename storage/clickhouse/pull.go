package clickhouse

import (
	"context"
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/storage"
)

// Pull has ClickHouse fill the stage. The source is so read once, and all cuboids are of the very rows that were summed.
func (s *store) Pull(ctx context.Context, spec *storage.Load, login, sql string, columns int) (storage.Loader, map[int64]catalog.Fingerprint, error) {
	if login != s.entry.Login() {
		return nil, nil, nil
	}
	l, err := s.newLoader(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(l.fields, func(f field) bool { return f.sql == "" }) {
		l.Close()
		return nil, nil, nil
	}
	sums, err := l.pull(sql, columns)
	if err != nil {
		l.Close()
		return nil, nil, err
	}
	return l, sums, nil
}

func (l *loader) pull(sql string, columns int) (map[int64]catalog.Fingerprint, error) {
	piece := l.pieceField()
	if piece.sql = "0"; len(l.pieces) > 1 {
		piece.sql = fmt.Sprintf("assumeNotNull(c%d)", columns-1)
	}
	fields := append(slices.Clone(l.fields), piece, field{name: "hash", input: input{spec: "Int64", sql: "row_hash"}})
	var targets []string
	for i, f := range fields {
		if i < len(l.attributes) && f.spec == nullable("String") {
			fields[i].spec = "LowCardinality(" + f.spec + ")"
		}
		var args []string
		for _, arg := range f.args {
			args = append(args, fmt.Sprint("c", arg.Column))
		}
		targets = append(targets, fmt.Sprintf("CAST(%s, '%s') AS %s", expand(f.sql, args), fields[i].spec, f.name))
	}
	if err := l.createStage(fields); err != nil {
		return nil, err
	}
	if err := l.entry.Exec(l.ctx, l.staging+" SELECT "+list(targets)+" FROM ("+sql+")", l.settings...); err != nil {
		return nil, err
	}
	rows, err := l.entry.Rows(l.ctx, "SELECT piece, count(), sum(hash) FROM "+l.everywhere(l.local(l.stageOf(l.stageID)))+" GROUP BY piece")
	sums := map[int64]catalog.Fingerprint{}
	for _, row := range rows {
		l.pieces[row[0].Int()].staged.Store(row[1].Int())
		sums[row[0].Int()] = catalog.Fingerprint{Rows: row[1].Int(), Hash: uint64(row[2].Int())}
	}
	return sums, err
}
