package bind

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/suggest"
	"github.com/cubist-db/cubist/internal/tree"
)

// readSource keeps the source out of its messages, as it may hold a password.
func (d *Draft) readSource() error {
	const forms = "A source is postgres://USER:PASSWORD@HOST:PORT/DATABASE, the same with clickhouse://, or the path of a folder."
	declared, source := d.file.Source, &d.Outline.Source
	scheme, rest, isURL := strings.Cut(declared.Value, "://")
	switch scheme = strings.ToLower(scheme); {
	case !declared.Given():
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		source.URL = scheme + "://" + rest
		config, err := pgconn.ParseConfig(source.URL)
		if err != nil {
			return declared.Fault("the source's URL is not valid, or names a certificate file that cannot be read").
				Suggest("%s Percent-encode any of @ : / ? # %% in the password.", forms)
		}
		// The role is part of it because row security shows each role other rows.
		source.Identity = fmt.Sprintf("postgres://%s@%s:%d/%s", config.User, config.Host, config.Port, config.Database)
	case chclient.IsURL(declared.Value):
		source.URL = scheme + "://" + rest
		address, err := chclient.Parse(source.URL)
		if err != nil {
			return declared.Fault("%v", err)
		} else if address.Cluster != "" {
			return declared.Fault("a source takes no cluster").Suggest("Name Distributed tables in the models.")
		}
		source.Identity = address.String()
	case isURL:
		return declared.Fault("%s:// sources are not supported by this version", scheme).Suggest(forms)
	case strings.Contains(declared.Value, "host=") || strings.Contains(declared.Value, "dbname="):
		return declared.Fault("a PostgreSQL source must be written as a URL").Suggest(forms)
	default:
		source.URL = filepath.Clean(declared.Value)
		if !filepath.IsAbs(source.URL) {
			source.URL = filepath.Join(filepath.Dir(d.Outline.Path), source.URL)
		}
		source.Identity = source.URL
	}
	return nil
}

func (d *Draft) readTables() error {
	var faults []error
	for _, model := range d.file.Models {
		names, err := binder.TablesOf(model.From.Value)
		if err != nil {
			faults = append(faults, model.From.Wrap(err))
		}
		for _, name := range names {
			d.show(catalog.TablePattern{Schema: cmp.Or(name.Schema, defaultSchema), Name: name.Name}, model.From.Place)
		}
	}
	lines := map[catalog.TablePattern]int{}
	for _, table := range d.file.Tables {
		pattern, err := patternOf(table.Name)
		if err == nil && lines[pattern] > 0 {
			err = table.Fault("the table %s is listed twice", table.Name.Value).Suggest("It is also on line %d.", lines[pattern])
		}
		if err == nil {
			lines[pattern] = table.Line
			d.show(pattern, table.Place)
			if table.AcceptRowSecurity.Value {
				d.Outline.Source.Shared = append(d.Outline.Source.Shared, pattern)
			}
			err = d.readFileTable(pattern, table)
		}
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

func (d *Draft) show(pattern catalog.TablePattern, at projectfile.Place) {
	if source := &d.Outline.Source; !slices.Contains(source.Tables, pattern) {
		source.Tables, d.named = append(source.Tables, pattern), append(d.named, at)
	}
}

func patternOf(name projectfile.Text) (catalog.TablePattern, error) {
	sql := name.Value
	schema, whole := strings.CutSuffix(sql, "*")
	if whole {
		sql = schema + "t"
	}
	names, err := binder.TablesOf(sql)
	if err != nil || len(names) != 1 || whole && schema != "" && !strings.HasSuffix(schema, ".") {
		return catalog.TablePattern{}, name.Fault("%s is not the name of a table", name.Value).
			Suggest(`Write TABLE, SCHEMA.TABLE or "SCHEMA.*". A name that SQL must quote goes in both kinds of quote: '"Order lines"'.`)
	}
	if whole {
		names[0].Name = ""
	}
	return catalog.TablePattern{Schema: cmp.Or(names[0].Schema, defaultSchema), Name: names[0].Name}, nil
}

func (d *Draft) readFileTable(pattern catalog.TablePattern, table projectfile.Table) error {
	options := []projectfile.Text{table.Path, table.Format, table.Delimiter, table.ReadyMarker, table.DateFormat, table.DecimalSeparator, table.Encoding}
	switch isDatabase := d.Outline.Source.URL != "" && !d.Outline.Source.IsFolder(); {
	// A database knows its own columns, so a file that lists them serves for either kind of source.
	case table.Header == nil && table.TotalsRow == nil && table.HeaderLine.Value == 0 && (table.Columns == nil || isDatabase) && !slices.ContainsFunc(options, projectfile.Text.Given):
		return nil
	case pattern.Name == "":
		return table.Fault("how to read files is said for one table, not for a schema")
	case isDatabase:
		return table.Fault("%s says how to read files, but the source is not a folder", table.Name.Value).Suggest("Give only its name.")
	}
	format, err := oneOf(table.Format, "format", "parquet", "csv")
	if err != nil {
		return err
	}
	file := catalog.FileTable{
		Schema: pattern.Schema, Name: pattern.Name, Path: table.Path.Value, Format: format,
		Delimiter: table.Delimiter.Value, ReadyMarker: table.ReadyMarker.Value, HeaderLine: table.HeaderLine.Value,
		DateFormat: table.DateFormat.Value, DecimalSeparator: table.DecimalSeparator.Value, Encoding: table.Encoding.Value,
	}
	if table.Header != nil {
		file.Header = &table.Header.Value
	}
	if table.TotalsRow != nil {
		file.TotalsRow = &table.TotalsRow.Value
	}
	for _, column := range table.Columns {
		columnType, err := binder.ParseType(column.Type.Value)
		if err != nil {
			return column.Type.Wrap(err)
		}
		if slices.ContainsFunc(file.Columns, func(c tree.TableColumn) bool { return c.Name == column.Name.Value }) {
			return column.Name.Fault("the column %s is listed twice", column.Name.Value)
		}
		file.Columns = append(file.Columns, tree.TableColumn{Name: column.Name.Value, Type: columnType})
	}
	d.Outline.Source.Files = append(d.Outline.Source.Files, file)
	return nil
}

// checkTables reports each table or schema that the file names and the source lacks or guards by row.
func (d *Draft) checkTables(schema *tree.Schema, others func(schema string) []*tree.Table) error {
	const enough = 20 // each missing table costs a look at the source
	var faults []error
	for i, pattern := range d.Outline.Source.Tables {
		if len(faults) >= enough {
			break
		}
		for _, table := range schema.Tables {
			if pattern.Matches(table) && d.Outline.Source.Withholds(table) {
				faults = append(faults, d.named[i].Fault("%s has row-level security, and every user would see it as the source's role does", table).
					Suggest("If that is meant, list it under tables as {name: %s, accept_row_security: true}.", table))
			}
		}
		if slices.ContainsFunc(schema.Tables, pattern.Matches) {
			continue
		}
		if !d.file.Source.Given() {
			faults = append(faults, d.named[i].Fault("%s is not a stream, and the project has no source", cmp.Or(pattern.Name, pattern.Schema)))
			continue
		}
		fault := d.named[i].Fault("the source has no table %s.%s", pattern.Schema, cmp.Or(pattern.Name, "*")).
			Suggest("Check the schema, and that the source lets Cubist read the table.")
		var names []string
		for _, table := range others(pattern.Schema) {
			names = append(names, table.Name)
		}
		if nearest, ok := suggest.Nearest(pattern.Name, names); ok {
			fault = fault.Suggest("Did you mean %s?", quoted(nearest))
		}
		faults = append(faults, fault)
	}
	return errors.Join(faults...)
}
