package pgcatalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// PostgreSQL's own OIDs.
const (
	ownerOID            uint32 = 10
	pgCatalogOID        uint32 = 11
	publicOID           uint32 = 2200
	heapOID             uint32 = 2
	btreeOID            uint32 = 403
	internalLanguageOID uint32 = 12
	tablespaceOID       uint32 = 1663
	defaultCollationOID uint32 = 100
)

// owner is the role that owns everything.
const owner = "cubist"

// database is a project as PostgreSQL's catalogs would show it: its objects, each with an OID.
type database struct {
	name           string
	schema, system *tree.Schema
	projects       []string
	canLogIn       map[string]bool // by the name of each user and group

	used                                       oids
	namespaces, collations, roles, databaseIDs map[string]uint32
	routines                                   []routine
	tables                                     []*table
	tablesByOID                                map[uint32]*table
	keys                                       []*key
	keysByOID                                  map[uint32]*key       // by the constraint's OID, and by its index's
	types                                      map[uint32]value.Type // the source's own

	catalogs map[string]*tree.Table // those of pg_catalog
	contents map[*tree.Table]*content
	results  results
}

type table struct {
	*tree.Table
	rowType uint32
	keys    []*key
}

// key is a constraint. Unless it is a foreign key, it has an index of the same name.
type key struct {
	tree.Key
	table         *table
	oid, indexOID uint32
	target        *table // of a foreign key
	targetKey     *key   // nil if Cubist does not know it
}

type routine struct {
	*builtin.Routine
	oid uint32
}

func newDatabase(version *catalog.Version, project *catalog.Project, system *tree.Schema) *database {
	d := &database{
		name: project.Name, schema: project.Schema, system: system,
		projects: sorted(version.Projects), canLogIn: map[string]bool{},
		used: oids{}, namespaces: map[string]uint32{pgCatalog: pgCatalogOID, "public": publicOID},
		collations: map[string]uint32{"": defaultCollationOID, cCollation: 950, `"pg_catalog"."POSIX"`: 951},
		roles:      map[string]uint32{owner: ownerOID}, databaseIDs: map[string]uint32{},
		tablesByOID: map[uint32]*table{}, keysByOID: map[uint32]*key{}, types: map[uint32]value.Type{},
		catalogs: map[string]*tree.Table{}, contents: map[*tree.Table]*content{},
	}
	all := slices.Concat(system.Tables, project.Schema.Tables)
	for _, t := range all {
		d.used[t.OID] = true
	}
	for _, t := range all {
		d.addTable(t)
	}
	d.linkForeignKeys()
	for _, name := range sorted(version.Users) {
		d.canLogIn[name] = canLogIn(version.Users[name])
		d.assign(d.roles, "role", name)
	}
	for _, name := range d.projects {
		d.assign(d.databaseIDs, "database", name)
	}
	for _, name := range builtin.Names() {
		for i, r := range builtin.Routines(name) {
			if r.Kind != builtin.Operator && !strings.HasPrefix(name, "_") {
				d.routines = append(d.routines, routine{r, d.used.derive("function", name, string(rune(i)))})
			}
		}
	}
	return d
}

func canLogIn(user *catalog.User) bool { return !user.Group && !user.Locked }

// lists reports whether d shows the projects and users that version has.
func (d *database) lists(version *catalog.Version) bool {
	return len(d.projects) == len(version.Projects) &&
		!slices.ContainsFunc(d.projects, func(name string) bool { return version.Projects[name] == nil }) &&
		maps.EqualFunc(d.canLogIn, version.Users, func(can bool, user *catalog.User) bool { return can == canLogIn(user) })
}

func (d *database) assign(named map[string]uint32, kind, name string) {
	if named[name] == 0 {
		named[name] = d.used.derive(kind, name)
	}
}

func (d *database) addTable(described *tree.Table) {
	t := &table{Table: described, rowType: d.used.derive("type", described.Schema, described.Name)}
	d.tables, d.tablesByOID[t.OID] = append(d.tables, t), t
	d.assign(d.namespaces, "schema", t.Schema)
	if t.System {
		if d.contents[described] = (&content{table: described}); t.Schema == pgCatalog {
			d.catalogs[t.Name] = described
		}
		return
	}
	for _, column := range t.Columns {
		d.addType(column.Type)
	}
	for _, definition := range t.Keys {
		k := &key{Key: definition, table: t, oid: d.used.derive("constraint", t.Schema, t.Name, definition.Name)}
		t.keys, d.keys, d.keysByOID[k.oid] = append(t.keys, k), append(d.keys, k), k
		if k.References == nil {
			k.indexOID = d.used.derive("index", t.Schema, k.Name)
			d.keysByOID[k.indexOID] = k
		}
	}
}

func (d *database) addType(t value.Type) {
	if t.Collation != "" && d.collations[t.Collation] == 0 {
		schema, _ := splitName(t.Collation)
		d.assign(d.namespaces, "schema", schema)
		d.assign(d.collations, "collation", t.Collation)
	}
	if t.Info() != nil {
		return
	}
	schema, _ := splitName(t.Name)
	d.assign(d.namespaces, "schema", schema)
	d.types[t.OID] = t
	if element, ok := t.Element(); ok {
		d.types[element.OID] = element
	} else if array, ok := t.Array(); ok {
		d.types[array.OID] = array
	}
}

// splitName takes apart the quoted, qualified name of a type or collation.
func splitName(quoted string) (schema, name string) {
	parts, _ := builtin.SplitIdentifier(quoted)
	if len(parts) != 2 {
		return pgCatalog, quoted
	}
	return parts[0], parts[1]
}

func (d *database) linkForeignKeys() {
	byName := map[[2]string]*table{}
	for _, t := range d.tables {
		byName[[2]string{t.Schema, t.Name}] = t
	}
	for _, k := range d.keys {
		if k.References == nil {
			continue
		}
		k.target = byName[[2]string{k.References.Schema, k.References.Table}]
		columns := slices.Sorted(slices.Values(k.References.Columns))
		for _, other := range k.target.keys {
			if k.targetKey == nil && other.References == nil && slices.Equal(slices.Sorted(slices.Values(other.Columns)), columns) {
				k.targetKey = other
			}
		}
	}
}

// kind shows a foreign table as a plain one, since its server is the source's own affair.
func (t *table) kind() tree.TableKind {
	if t.Kind == tree.ForeignTable {
		return tree.PlainTable
	}
	return t.Kind
}

// columns are those that * stands for.
func (t *table) columns() []tree.TableColumn {
	if hidden := slices.IndexFunc(t.Columns, func(c tree.TableColumn) bool { return c.Hidden }); hidden >= 0 {
		return t.Columns[:hidden]
	}
	return t.Columns
}

func (t *table) hasIndex() bool {
	return slices.ContainsFunc(t.keys, func(k *key) bool { return k.indexOID != 0 })
}

// locale is that of the source's default collation.
func (d *database) locale() string { return cmp.Or(d.schema.Collations[""].Locale, "C") }

func (d *database) collationOf(t value.Type) uint32 {
	if info := t.Info(); t.Collation == "" && (info == nil || !info.Collatable) {
		return 0
	}
	return d.collations[t.Collation]
}

// sorted lists named objects by name, so that a relation's rows always come in the same order.
func sorted[T any](named map[string]T) []string { return slices.Sorted(maps.Keys(named)) }
