package catalog

import (
	"errors"

	"github.com/jackc/pgx/v5"
)

// The advisor's query logs change with every query, so they are kept beside the catalog's versions and not in them.

// LoadQueries gives the version of a project's query log, or 0 if there is none; and its data, unless that version is known.
func (n *Node) LoadQueries(project string, known int64) (data []byte, version int64, err error) {
	err = n.db.row("SELECT CASE WHEN version <> $2 THEN data END, version FROM cubist_queries WHERE project = $1", []any{project, known}, &data, &version)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, 0, nil
	}
	return data, version, err
}

// SaveQueries replaces a version of a query log and gives the new one, or 0 if another node has replaced it first.
func (n *Node) SaveQueries(project string, data []byte, replaces int64) (version int64, err error) {
	err = n.db.row(`INSERT INTO cubist_queries AS log (project, data) VALUES ($1, $2)
		ON CONFLICT (project) DO UPDATE SET data = excluded.data, version = excluded.version WHERE log.version = $3 RETURNING version`,
		[]any{project, data, replaces}, &version)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, nil
	}
	return version, err
}

// KeepQueries removes the query logs of all other projects.
func (n *Node) KeepQueries(projects []string) error {
	return n.db.exec("DELETE FROM cubist_queries WHERE project <> ALL (coalesce($1::text[], '{}'))", projects)
}
