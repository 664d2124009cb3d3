package clickhouse

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/value"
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
	if err == nil {
		err = l.codeLabels()
	}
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
		if l.isLabel(i) {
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
	rows, err := l.entry.Rows(l.ctx, "SELECT piece, count(), sum(hash) FROM "+l.everywhere(l.staged)+" GROUP BY piece")
	sums := map[int64]catalog.Fingerprint{}
	for _, row := range rows {
		l.pieces[row[0].Int()].staged.Store(row[1].Int())
		sums[row[0].Int()] = catalog.Fingerprint{Rows: row[1].Int(), Hash: uint64(row[2].Int())}
	}
	return sums, err
}

// isLabel reports whether a field is an attribute of strings.
func (l *loader) isLabel(field int) bool {
	return field < len(l.attributes) && l.codecs[l.attributes[field]].spec == "String"
}

// codeLabels has the stage read with a number for each label, where there are few enough: ClickHouse groups by those twice as fast.
func (l *loader) codeLabels() error {
	var numbers []string
	for i, f := range l.fields {
		if !l.isLabel(i) {
			continue
		}
		rows, err := l.entry.Rows(l.ctx, fmt.Sprintf(`SELECT arrayJoin(groupArray(label)) FROM (SELECT DISTINCT %s AS label FROM %s LIMIT %d)
			HAVING count() < %[3]d AND sum(length(label)) <= %d`, f.name, l.everywhere(l.staged), math.MaxUint16, maxCodedBytes))
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			continue
		}
		labels := chclient.Array(slices.Concat[[]value.Value](rows...), "String")
		numbers = append(numbers, fmt.Sprintf("CAST(ifNull(transform(%s, %s, range(1, %d), 0), 0), '%s') AS %[1]s", f.name, labels, len(rows)+1, unsignedOf(len(rows))))
		l.raws[l.attributes[i]] = decoded(f.name, labels)
	}
	if numbers != nil {
		l.staged = "(SELECT * REPLACE (" + list(numbers) + ") FROM " + l.staged + ")"
	}
	return nil
}
